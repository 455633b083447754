package cnpg

import (
	corev1 "k8s.io/api/core/v1"

	"dekube/pkg/operators/operator"
)

type clusterSpec struct {
	Instances       *int32            `json:"instances"`
	ImageName       string            `json:"imageName"`
	ImagePullPolicy corev1.PullPolicy `json:"imagePullPolicy"`
	ImageCatalogRef *struct {
		APIGroup string `json:"apiGroup"`
		Kind     string `json:"kind"`
		Name     string `json:"name"`
		Major    int    `json:"major"`
	} `json:"imageCatalogRef"`
	PostgresUID             int64                         `json:"postgresUID"`
	PostgresGID             int64                         `json:"postgresGID"`
	InheritedMetadata       operator.Metadata             `json:"inheritedMetadata"`
	Resources               corev1.ResourceRequirements   `json:"resources"`
	Env                     []corev1.EnvVar               `json:"env"`
	EnvFrom                 []corev1.EnvFromSource        `json:"envFrom"`
	ProjectedVolumeTemplate *corev1.ProjectedVolumeSource `json:"projectedVolumeTemplate"`

	PostgreSQL struct {
		Parameters             map[string]string `json:"parameters"`
		HBA                    []string          `json:"pg_hba"`
		Ident                  []string          `json:"pg_ident"`
		SharedPreloadLibraries []string          `json:"shared_preload_libraries"`
	} `json:"postgresql"`
	Bootstrap struct {
		InitDB *initDB `json:"initdb"`
		// These copy data from elsewhere. With start_empty, only their database and owner are made.
		Recovery   *application `json:"recovery"`
		BaseBackup *application `json:"pg_basebackup"`
	} `json:"bootstrap"`
	EnableSuperuserAccess bool                        `json:"enableSuperuserAccess"`
	SuperuserSecret       corev1.LocalObjectReference `json:"superuserSecret"`
	Certificates          struct {
		ServerCASecret       string   `json:"serverCASecret"`
		ServerTLSSecret      string   `json:"serverTLSSecret"`
		ClientCASecret       string   `json:"clientCASecret"`
		ReplicationTLSSecret string   `json:"replicationTLSSecret"`
		ServerAltDNSNames    []string `json:"serverAltDNSNames"`
	} `json:"certificates"`
	Managed struct {
		Roles    []role `json:"roles"`
		Services struct {
			DisabledDefaultServices []string `json:"disabledDefaultServices"`
			Additional              []struct {
				SelectorType    string          `json:"selectorType"`
				UpdateStrategy  string          `json:"updateStrategy"`
				ServiceTemplate serviceTemplate `json:"serviceTemplate"`
			} `json:"additional"`
		} `json:"services"`
	} `json:"managed"`
}

// needless are the fields about failover, updates and the kind of disk.
var needless = []string{
	"description", "storage", "walStorage", "enablePDB", "logLevel", "minSyncReplicas", "maxSyncReplicas", "replicationSlots",
	"primaryUpdateStrategy", "primaryUpdateMethod", "nodeMaintenanceWindow", "serviceAccountTemplate", "primaryLease",
	"startDelay", "stopDelay", "switchoverDelay", "failoverDelay", "smartShutdownTimeout", "livenessProbeTimeout", "probes",
	"ephemeralVolumeSource", "ephemeralVolumesSizeLimit",
	"postgresql.synchronous", "postgresql.syncReplicaElectionConstraint", "postgresql.promotionTimeout", "postgresql.enableAlterSystem",
}

// application is the database that a Cluster is made for.
type application struct {
	Database string                      `json:"database"`
	Owner    string                      `json:"owner"`
	Secret   corev1.LocalObjectReference `json:"secret"`
}

type initDB struct {
	application `json:",inline"`

	Options        []string `json:"options"`
	DataChecksums  bool     `json:"dataChecksums"`
	Encoding       string   `json:"encoding"`
	Locale         string   `json:"locale"`
	LocaleCollate  string   `json:"localeCollate"`
	LocaleCType    string   `json:"localeCType"`
	LocaleProvider string   `json:"localeProvider"`
	ICULocale      string   `json:"icuLocale"`
	ICURules       string   `json:"icuRules"`
	BuiltinLocale  string   `json:"builtinLocale"`
	WALSegmentSize int      `json:"walSegmentSize"`

	SQL                []string `json:"postInitSQL"`
	SQLRefs            sqlRefs  `json:"postInitSQLRefs"`
	TemplateSQL        []string `json:"postInitTemplateSQL"`
	TemplateSQLRefs    sqlRefs  `json:"postInitTemplateSQLRefs"`
	ApplicationSQL     []string `json:"postInitApplicationSQL"`
	ApplicationSQLRefs sqlRefs  `json:"postInitApplicationSQLRefs"`
}

type sqlRefs struct {
	SecretRefs    []corev1.SecretKeySelector    `json:"secretRefs"`
	ConfigMapRefs []corev1.ConfigMapKeySelector `json:"configMapRefs"`
}

type role struct {
	Name            string                      `json:"name"`
	Comment         string                      `json:"comment"`
	Ensure          string                      `json:"ensure"`
	PasswordSecret  corev1.LocalObjectReference `json:"passwordSecret"`
	DisablePassword bool                        `json:"disablePassword"`
	ConnectionLimit *int64                      `json:"connectionLimit"`
	ValidUntil      string                      `json:"validUntil"`
	InRoles         []string                    `json:"inRoles"`
	Inherit         *bool                       `json:"inherit"`
	Superuser       bool                        `json:"superuser"`
	CreateDB        bool                        `json:"createdb"`
	CreateRole      bool                        `json:"createrole"`
	Login           bool                        `json:"login"`
	Replication     bool                        `json:"replication"`
	BypassRLS       bool                        `json:"bypassrls"`
}

type serviceTemplate struct {
	Metadata operator.Metadata  `json:"metadata"`
	Spec     corev1.ServiceSpec `json:"spec"`
}
