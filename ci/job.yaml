# The catalogue in shards, one for each pod. Every pod has a control plane of its own, and no access to this cluster.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: fluxquake-results
spec:
  # On more than one node, use ReadWriteMany. A host-path volume ignores fsGroup, so open its folder to user 65534.
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 2Gi}}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: fluxquake
spec:
  completionMode: Indexed
  completions: 2 # SHARDS below says the same.
  parallelism: 2
  # A verdict is never retried, and a bad one does not stop the other shards.
  backoffLimitPerIndex: 0
  podFailurePolicy:
    rules:
      - action: Ignore
        onPodConditions: [{type: DisruptionTarget}]
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 65534
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: shard
          image: fluxquake:local
          imagePullPolicy: IfNotPresent
          command:
            - sh
            - -c
            - exec fluxquake run --shard "$((JOB_COMPLETION_INDEX + 1))/$SHARDS" --results /results --resume "$@"
            - sh
          # Anything that `fluxquake run` takes.
          args: [--jobs=2]
          env: [{name: SHARDS, value: "2"}]
          resources:
            requests: {cpu: 500m, memory: 2Gi}
            limits: {memory: 3Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: results, mountPath: /results}
            - {name: labs, mountPath: /tmp}
      volumes:
        - {name: results, persistentVolumeClaim: {claimName: fluxquake-results}}
        - {name: labs, emptyDir: {}}
