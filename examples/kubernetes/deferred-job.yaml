# A Job that waits for the cleanest start that still meets its deadline. It needs the namespace of
# job.yaml, and a site whose grid changes by the hour; with none, it starts at once.
apiVersion: batch/v1
kind: Job
metadata:
  name: overnight
  namespace: research
  annotations:
    joulepod/finish-by: 24h              # from its creation; or a time, as 2027-07-07T09:00Z
    joulepod/power-profile: max-q-training
spec:
  suspend: true                          # joulepod's server resumes it
  activeDeadlineSeconds: 7200            # the longest that it runs, which the start must leave room for
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: train
          image: localhost/joulepod:0.1.0   # your own image and command; these only hold the GPU
          command: [sleep, "10"]
          resources:
            limits:
              nvidia.com/gpu: 1
