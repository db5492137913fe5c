# Custom kinds that act on other objects. No rule can say what a change to one does, so it gets no verdict.
#
#   kinds, source  As in operators.yaml.
#   may            Completes "its operator may ...".
#   whenNew        A new object counts too, and not only a change to the spec.
#   if             Only where one of these conditions holds. They are written as in operators.yaml.
#   examples       For each condition, an object that meets only that one.

- kinds: [Composition.apiextensions.crossplane.io, Configuration.pkg.crossplane.io]
  source: https://docs.crossplane.io/latest/concepts/composition-revisions
  may: delete resources that it has composed
- kinds: [ResourceGraphDefinition.kro.run]
  source: https://github.com/datreeio/CRDs-catalog/tree/HEAD/kro.run
  may: delete resources that it has composed

- kinds: ["*CleanupPolicy.kyverno.io", "*DeletingPolicy.policies.kyverno.io"]
  source: https://kyverno.io/docs/policy-types/cleanup-policy
  may: delete the objects that it matches
  whenNew: true
- kinds: [ClusterPolicy.kyverno.io, Policy.kyverno.io]
  source: https://github.com/datreeio/CRDs-catalog/tree/HEAD/kyverno.io
  may: delete objects that it has generated
  if: [{field: /spec/rules/*/generate/synchronize, is: [true]}]
  examples: [{spec: {rules: [{generate: {synchronize: true}}]}}]
- kinds: [ClusterPolicy.kyverno.io, Policy.kyverno.io, "*ValidatingPolicy.policies.kyverno.io"]
  source: https://github.com/datreeio/CRDs-catalog/tree/HEAD/kyverno.io
  may: refuse what Flux applies
  whenNew: true
  if:
    - {field: /spec/validationFailureAction, is: [Enforce, enforce]}
    - {field: /spec/rules/*/validate/failureAction, is: [Enforce]}
    - {field: /spec/validationActions/*, is: [Deny]}
  examples:
    - {spec: {validationFailureAction: Enforce}}
    - {spec: {rules: [{validate: {failureAction: Enforce}}]}}
    - {spec: {validationActions: [Audit, Deny]}}
- kinds: ["*.constraints.gatekeeper.sh"]
  source: https://github.com/datreeio/CRDs-catalog/tree/HEAD/templates.gatekeeper.sh
  may: refuse what Flux applies
  whenNew: true
  if: [{field: /spec, set: true, unless: {field: /spec/enforcementAction, is: [dryrun, warn]}}]
  examples: [{spec: {match: {namespaces: [app]}}}]

- kinds: [Restore.k8up.io, Restore.k8s.mariadb.com, "*Restore.*.percona.com", VirtualMachineRestore.snapshot.kubevirt.io]
  source: https://github.com/datreeio/CRDs-catalog
  may: overwrite the data that it restores
  whenNew: true
- kinds: [ReplicationDestination.volsync.backube]
  source: https://github.com/backube/volsync/blob/HEAD/docs/usage/inc_dst_opts.rst
  may: overwrite the PVC that it names
  whenNew: true
  if: [{field: /spec/*/destinationPVC, set: true}]
  examples: [{spec: {restic: {destinationPVC: data}}}]
