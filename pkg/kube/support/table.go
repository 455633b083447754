package support

import (
	"slices"
	"strings"
)

// fate is what becomes of a field.
type fate int

const (
	isConverted fate = iota + 1
	// isHarmless marks a field that changes nothing that a container on one machine can see.
	isHarmless
	// isLost marks a field that is reported wherever it is set.
	isLost
	// isNested marks a field whose own fields each have an entry.
	isNested
)

type field struct {
	fate fate
	// note says what the field becomes, why it is harmless, or what is lost.
	note string
	// usual lists the values of a lost field that change nothing.
	usual []string
}

func converted(note string) field             { return field{fate: isConverted, note: note} }
func harmless(note string) field              { return field{fate: isHarmless, note: note} }
func lost(note string, usual ...string) field { return field{fate: isLost, note: note, usual: usual} }

var nested = field{fate: isNested}

const (
	oneNode     = "there is one node"
	clusterOnly = "only the control plane reads it"
	hostAccess  = "only with `allow_host_access`; reported otherwise"
	profiles    = "Docker's default profile; `Unconfined` needs `allow_host_access`, and `Localhost` is reported"
	onlyChecks  = "it only makes the kubelet refuse a root image"
	labels      = "Docker labels containers itself"
	linuxOnly   = "containers run on Linux"
	deadline    = "a container that runs to completion is stopped then"
	noDevices   = "no device is allocated"
	emptyFolder = "an empty folder under volume_root stands in for this volume"
)

// table has, for each k8s.io/api type that conversion reads, an entry for each of its fields. One
// key names all the fields that have the same fate.
var table = map[string]map[string]field{
	"PodSpec": {
		"volumes initContainers containers securityContext resources": nested,
		"ephemeralContainers":           lost("debugging containers are not started"),
		"restartPolicy":                 converted("`restart`"),
		"terminationGracePeriodSeconds": converted("`stop_grace_period`"),
		"activeDeadlineSeconds":         converted(deadline),
		"dnsPolicy dnsConfig":           converted("`dns`, `dns_search` and `dns_opt`; the names of the project always resolve"),
		"serviceAccountName serviceAccount automountServiceAccountToken": converted("its token, and its rights on the API server"),
		"nodeName":                    converted("the downward API"),
		"hostNetwork hostPID hostIPC": converted(hostAccess),
		"shareProcessNamespace":       converted("`pid`, shared with the sandbox"),
		"imagePullSecrets":            lost("log in to the image's registry with `docker login`"),
		"hostname subdomain setHostnameAsFQDN hostnameOverride": converted("`hostname`, `domainname` and aliases"),
		"hostAliases":        converted("`extra_hosts`"),
		"enableServiceLinks": converted("the variables that a container mentions"),
		"nodeSelector affinity schedulerName tolerations priorityClassName priority":                             harmless(oneNode),
		"preemptionPolicy overhead topologySpreadConstraints schedulingGates schedulingGroup evictionResponders": harmless(oneNode),
		"os":               harmless(oneNode),
		"readinessGates":   harmless(clusterOnly),
		"runtimeClassName": lost("the container runs on Docker's default runtime", ""),
		"hostUsers":        lost("the pod gets no user namespace of its own", "true"),
		"resourceClaims":   lost(noDevices),
	},
	"ResourceRequirements": {
		"limits":   converted("`mem_limit`, and `cpus` or `cpu_quota`; other resources, such as GPUs, are reported"),
		"requests": converted("the downward API"),
		"claims":   lost(noDevices),
	},
	"PodSecurityContext": {
		"runAsUser runAsGroup":           converted("`user`"),
		"supplementalGroups":             converted("`group_add`"),
		"fsGroup":                        converted("`group_add`, and the group of the pod's volumes"),
		"sysctls":                        converted("`sysctls`"),
		"seccompProfile appArmorProfile": converted(profiles),
		"runAsNonRoot":                   harmless(onlyChecks),
		"fsGroupChangePolicy seLinuxChangePolicy": harmless("it only saves time"),
		"seLinuxOptions":           harmless(labels),
		"windowsOptions":           harmless(linuxOnly),
		"supplementalGroupsPolicy": lost("the image's own groups are added too", "Merge"),
	},
	"Container": {
		"name":                       converted("the service's name"),
		"image workingDir stdin tty": converted(""),
		"command args":               converted("`entrypoint` and `command`, with `$(VAR)` expanded"),
		"ports envFrom env resources volumeMounts livenessProbe": nested,
		"readinessProbe startupProbe lifecycle securityContext":  nested,
		"restartPolicy":      converted("a native sidecar; another policy on one container is reported"),
		"restartPolicyRules": lost("the pod's restart policy holds for every exit code"),
		"volumeDevices":      lost("block devices are not mounted"),
		"imagePullPolicy":    converted("`pull_policy: never`; otherwise a missing image is pulled"),
		"resizePolicy terminationMessagePath terminationMessagePolicy stdinOnce": harmless(clusterOnly),
	},
	"ContainerPort": {
		"name containerPort protocol": converted("what Services and probes refer to"),
		"hostPort":                    converted("a published port"),
		"hostIP":                      harmless("`bind_address` decides"),
	},
	"EnvFromSource": {
		"prefix configMapRef secretRef": converted("`environment`"),
	},
	"EnvVar": {
		"name value": converted("`environment`"),
		"valueFrom":  nested,
	},
	"EnvVarSource": {
		"fieldRef resourceFieldRef configMapKeyRef secretKeyRef": converted("`environment`"),
		"fileKeyRef": lost("the variable is not set"),
	},
	"VolumeMount": {
		"name readOnly mountPath subPath subPathExpr": converted("`volumes`"),
		"mountPropagation":                            converted(hostAccess),
		"recursiveReadOnly":                           lost("mounts below it may stay writable", "Disabled", "IfPossible"),
		"bindMountOptions":                            lost("the mount has Docker's default options"),
	},
	"Probe": {
		"initialDelaySeconds timeoutSeconds periodSeconds failureThreshold": converted("the healthcheck's timing"),
		"successThreshold":              harmless("one success counts"),
		"terminationGracePeriodSeconds": harmless("a failing probe stops nothing"),
	},
	"ProbeHandler": {
		"exec httpGet tcpSocket": converted("`healthcheck`; HTTPS is checked over TCP"),
		"grpc":                   converted("a TCP check"),
	},
	"Lifecycle": {
		"postStart preStop": converted("`post_start` and `pre_stop`"),
		"stopSignal":        converted("`stop_signal`"),
	},
	"SecurityContext": {
		"runAsUser runAsGroup":           converted("`user`"),
		"capabilities":                   converted("`cap_add` and `cap_drop`; those that reach the host need `allow_host_access`"),
		"privileged":                     converted(hostAccess),
		"readOnlyRootFilesystem":         converted("`read_only`"),
		"allowPrivilegeEscalation":       converted("`no-new-privileges`"),
		"seccompProfile appArmorProfile": converted(profiles),
		"runAsNonRoot":                   harmless(onlyChecks),
		"seLinuxOptions":                 harmless(labels),
		"windowsOptions":                 harmless(linuxOnly),
		"procMount":                      lost("parts of /proc stay masked", "Default"),
	},
	"Volume": {
		"name": converted(""),
	},
	"VolumeSource": {
		"configMap secret downwardAPI": converted("a folder under `configmaps/` or `secrets/`, with items, modes and owners"),
		"projected emptyDir ephemeral": nested,
		"persistentVolumeClaim":        converted("a folder under `volume_root`, or a named volume"),
		"hostPath":                     converted("a folder under `volume_root`; the real path with `allow_host_access`"),
		"gcePersistentDisk awsElasticBlockStore gitRepo nfs iscsi glusterfs":            lost(emptyFolder),
		"rbd flexVolume cinder cephfs flocker fc":                                       lost(emptyFolder),
		"azureFile vsphereVolume quobyte azureDisk photonPersistentDisk portworxVolume": lost(emptyFolder),
		"scaleIO storageos csi image":                                                   lost(emptyFolder),
	},
	"EmptyDirVolumeSource": {
		"medium mode": converted("a volume that is cleared for each new pod; a tmpfs for memory"),
		"sizeLimit":   converted("the size of a tmpfs; on disk, nothing is evicted"),
	},
	"EphemeralVolumeSource": {
		"volumeClaimTemplate": converted("an emptyDir"),
	},
	"ProjectedVolumeSource": {
		"sources":                 nested,
		"defaultMode defaultUser": converted("the files' mode and owner"),
	},
	"VolumeProjection": {
		"secret downwardAPI configMap":      converted("files"),
		"serviceAccountToken":               converted("the account's token, which has no expiry and only the API server as its audience"),
		"clusterTrustBundle podCertificate": lost("only a kubelet can get this file, so it is missing"),
	},
	"ServiceSpec": {
		"ports":                    nested,
		"selector":                 converted("aliases on the selected pods, or a forwarder"),
		"clusterIP clusterIPs":     converted("`None` makes it headless; a fixed address is reported"),
		"type externalIPs":         converted("published ports"),
		"externalName":             converted("aliases, or a forwarder to the outside host"),
		"sessionAffinity":          converted("a forwarder keeps each client on one pod"),
		"sessionAffinityConfig":    harmless("affinity does not expire"),
		"publishNotReadyAddresses": harmless("a name resolves as soon as its pod runs"),
		"loadBalancerSourceRanges": lost("anyone who can reach bind_address can connect", "[0.0.0.0/0]"),
		"loadBalancerIP loadBalancerClass allocateLoadBalancerNodePorts healthCheckNodePort": harmless("`bind_address` decides"),
		"externalTrafficPolicy internalTrafficPolicy trafficDistribution":                    harmless(oneNode),
		"ipFamilies ipFamilyPolicy": harmless("the network is IPv4"),
	},
	"ServicePort": {
		"name port targetPort": converted("a forwarder where the numbers differ"),
		"protocol":             converted("UDP and SCTP work without a forwarder, and are reported with one"),
		"nodePort":             converted("a published port"),
		"appProtocol":          converted("the address in the summary"),
	},
	"StatefulSetSpec": {
		"replicas ordinals serviceName template":                       converted("a pod for each ordinal, with its DNS name"),
		"volumeClaimTemplates":                                         converted("a claim for each ordinal"),
		"podManagementPolicy":                                          converted("`depends_on` between ordinals"),
		"selector updateStrategy revisionHistoryLimit minReadySeconds": harmless(clusterOnly),
		"persistentVolumeClaimRetentionPolicy":                         harmless("data is never deleted"),
	},
	"JobSpec": {
		"template completions completionMode parallelism": converted("a one-shot pod for each completion"),
		"backoffLimit backoffLimitPerIndex":               converted("`restart: on-failure:N`, with a growing delay"),
		"suspend":                                         converted("the profile `manual`"),
		"manualSelector":                                  converted("the pods' labels"),
		"activeDeadlineSeconds":                           converted(deadline),
		"podFailurePolicy maxFailedIndexes":               lost("every failure counts alike"),
		"successPolicy":                                   lost("every index must succeed"),
		"selector ttlSecondsAfterFinished podReplacementPolicy managedBy": harmless(clusterOnly),
		"scheduling": harmless(oneNode),
	},
	"CronJobSpec": {
		"jobTemplate":                        converted("a service in the profile `cron`"),
		"schedule suspend concurrencyPolicy": converted("a line in `crontab`"),
		"timeZone":                           converted("reported: cron uses the machine's"),
		"startingDeadlineSeconds successfulJobsHistoryLimit failedJobsHistoryLimit": harmless(clusterOnly),
	},
	"PersistentVolumeClaimSpec": {
		"accessModes resources storageClassName volumeAttributesClassName": harmless("a folder has no size or class"),
		"selector volumeName":      lost("the claim starts empty: give it a host_path under volumes in dekube.yaml to use existing data"),
		"dataSource dataSourceRef": lost("the claim starts empty"),
		"volumeMode":               lost("block devices are not mounted", "Filesystem"),
	},
}

// lookUp finds a field's entry. Its fate is 0 if there is none.
func lookUp(typeName, name string) field {
	for names, entry := range table[typeName] {
		if slices.Contains(strings.Fields(names), name) {
			return entry
		}
	}
	return field{}
}
