# A campaign as an indexed Job. It needs Kubernetes 1.29, the image of recipes/Dockerfile, and a ReadWriteMany claim
# named hlslsmith.
#
#   kubectl replace --force -f recipes/kubernetes.yaml
#
# Afterwards, in the volume: hlslsmith merge shards/*/*.db && rm -r shards && hlslsmith report --format summary --check
apiVersion: batch/v1
kind: Job
metadata:
  name: hlslsmith
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  # Each shard has its own retries, and its next pod starts only once the last has let go of the database.
  backoffLimitPerIndex: 3
  podReplacementPolicy: Failed
  podFailurePolicy:
    rules:
      # An eviction uses up no retry.
      - action: Ignore
        onPodConditions:
          - type: DisruptionTarget
            status: "True"
      # A wrong option or setting would be wrong again.
      - action: FailIndex
        onExitCodes:
          operator: In
          values: [2]
  ttlSecondsAfterFinished: 86400
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      containers:
        - name: fuzz
          image: hlslsmith:latest
          imagePullPolicy: IfNotPresent
          workingDir: /data
          env:
            # The same as `completions`.
            - name: SHARDS
              value: "4"
            # With a GPU: "--adapter gpu --adapter interpreter"
            - name: ADAPTERS
              value: ""
            - name: JOB
              valueFrom:
                fieldRef:
                  fieldPath: metadata.labels['batch.kubernetes.io/controller-uid']
          command: [sh, -ec]
          args:
            # Exit code 1 is a finding. With --resume, a pod that replaces another goes on where that was.
            - |
              shard=$((JOB_COMPLETION_INDEX + 1))
              seed=$(echo "$JOB" | cksum | cut -d' ' -f1)
              database=shards/$JOB/$shard.db
              if [ -e hlslsmith.db ]; then hlslsmith merge hlslsmith.db --db "$database"; fi
              hlslsmith fuzz --time 6h --jobs 2 --seed "$seed" --shard "$shard/$SHARDS" --resume --db "$database" $ADAPTERS &
              # This shell is process 1, which ignores a signal that it does not handle.
              campaign=$!
              trap 'kill "$campaign"; wait "$campaign"; exit 143' TERM
              wait "$campaign" || { status=$?; [ "$status" = 1 ] || exit "$status"; }
          resources:
            requests:
              cpu: "2"
              memory: 2Gi
            limits:
              memory: 6Gi
              # To execute on a GPU, also set ADAPTERS above:
              # nvidia.com/gpu: 1
          volumeMounts:
            - name: data
              mountPath: /data
      volumes:
        - name: data
          persistentVolumeClaim:
            claimName: hlslsmith
