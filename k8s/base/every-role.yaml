# What the Pods of the roles, the dashboard and `release` have in common.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: every-role
spec:
  template:
    spec:
      enableServiceLinks: false
      terminationGracePeriodSeconds: 15 # a role needs 10, and a spot node gives no more than 15
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch # or each start would walk the whole run
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: kosumi
          image: kosumi:cpu
          envFrom:
            - configMapRef:
                name: run
          ports:
            - name: health
              containerPort: 8081
            - name: metrics
              containerPort: 9464
          # The unnamed service answers all through a compile or an outage of the store, and
          # fails only when the role's loop is stuck.
          startupProbe:
            grpc:
              port: 8081
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 60
          livenessProbe:
            grpc:
              port: 8081
            periodSeconds: 30
            timeoutSeconds: 10
            failureThreshold: 10
          readinessProbe:
            grpc:
              port: 8081
              service: ready
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 6
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: scratch
              mountPath: /tmp
            - name: token
              mountPath: /secrets/token
              readOnly: true
      volumes:
        # Holds the compilation cache. Whoever can write one can run code in its readers, so no
        # two Pods share it.
        - name: scratch
          emptyDir: {}
        - name: token
          secret:
            secretName: token
            defaultMode: 0440
            items:
              - key: token
                path: token
