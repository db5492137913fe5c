format: 2
title: flux plugin install finds its program under a leading ./ in the archive, and nowhere else
tags: [cli, plugin]
needs: {flux: ">=2.9.0"}
known:
  - flux: "<=2.9.6"
    fails: [dotted-entry]
    why: The entry is compared with `extractPath` as it is spelt.
defence: Pack plugins without a leading `./`.
steps:
  - use:
      file: _plugin.yaml
      with: {id: plain-entry, entry: bin/flux-demo, exit: 0, output: the plugin runs}
  - use:
      file: _plugin.yaml
      with: {id: dotted-entry, entry: ./bin/flux-demo, exit: 0, output: the plugin runs}
  - use:
      file: _plugin.yaml
      with: {id: other-folder, entry: ./other/flux-demo, exit: 1, output: not found in archive}
