# A Job that asks for a power profile: kubectl create -f examples/kubernetes/job.yaml
# Remove it by its name, since `kubectl delete -f` would also delete the namespace and all in it.
apiVersion: v1
kind: Namespace
metadata:
  name: research                         # the account that its jobs are charged to
---
apiVersion: batch/v1
kind: Job
metadata:
  name: train
  namespace: research
  annotations:
    joulepod/power-profile: max-q-auto
    # joulepod/max-slowdown: 5%
spec:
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
