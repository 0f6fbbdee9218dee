# A Ledger on servers of your own. The topology chart makes one with MySQL and Redis included.
apiVersion: fusionsim.dev/v1alpha1
kind: Ledger
metadata:
  name: grid
spec:
  mysql:
    address: mysql:3306
    passwordSecretRef: {name: mysql, key: password}
  redis:
    address: redis:6379
