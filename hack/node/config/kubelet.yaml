apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication:
  x509:
    clientCAFile: /run/node/pki/ca.crt
clusterDNS: [10.244.0.1]
clusterDomain: cluster.local
resolvConf: ""
volumePluginDir: /run/node/volume-plugins

# The kubelet is a guest on this machine: it reserves nothing, and tolerates
# being refused. Containers still get their own CPU and memory limits.
cgroupsPerQOS: false
enforceNodeAllocatable: []
failSwapOn: false
oomScoreAdj: 0
featureGates:
  KubeletInUserNamespace: true

# A full disk is no reason to evict pods, or to drop images that can't be pulled again.
evictionHard:
  imagefs.available: 0%
  nodefs.available: 0%
imageGCHighThresholdPercent: 100
