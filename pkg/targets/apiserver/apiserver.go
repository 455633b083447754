// Package apiserver gives a project the real Kubernetes API server: etcd, kube-apiserver, and a
// one-shot that loads the project's objects and those that controllers would make.
package apiserver

import (
	"encoding/pem"
	"errors"
	"fmt"
	"net/netip"

	clientcmd "k8s.io/client-go/tools/clientcmd/api/v1"
	"sigs.k8s.io/yaml"

	"dekube/pkg/kube"
	"dekube/pkg/model"
	"dekube/pkg/pki"
	"dekube/pkg/plan"
	"dekube/pkg/targets/container"
)

const (
	// folder is under the private one. No Secret's name has an underscore.
	folder = "_api-server"
	// settings is where each of the three services finds its own part of it.
	settings = "/etc/kubernetes"
)

// Server is the API server of one project.
type Server struct {
	*container.Builder
	api *kube.API
	// faults gathers what goes wrong in making files.
	faults error
}

// Add adds the services, if the plan has an API server, and has its clients wait for it.
func Add(in *container.Builder) (*Server, error) {
	s := &Server{Builder: in, api: in.Plan.API}
	if s.api == nil {
		return s, nil
	}
	store, storeErr := in.Issuer.Link("etcd", in.Plan.Etcd)
	proxy, proxyErr := in.Issuer.Link("front-proxy", "")
	own, ownErr := in.Issuer.Server(s.api.Service.IP)
	signer, signerErr := in.Issuer.Signer()
	if err := errors.Join(storeErr, proxyErr, ownErr, signerErr); err != nil {
		return nil, err
	}
	etcd := s.addEtcd(store)
	s.api.Service.Forwarder = s.addServer(etcd, map[string]*pki.Pair{"etcd": store, "proxy": proxy, "server": own, "tokens": signer})
	loader := s.addLoader()
	for _, pod := range s.api.Clients {
		for _, c := range pod.Containers {
			in.Project.Services[c.Service].After(loader, model.Completed)
		}
	}
	return s, s.faults
}

// helper makes a service that mounts one part of the private folder.
func (s *Server) helper(part, image string, files map[string][]byte) *model.Service {
	source := model.SecretsFolder + "/" + folder + "/" + part
	for name, data := range files {
		s.Project.AddFile(source+"/"+name, data)
	}
	service := &model.Service{Image: image, User: "0", Origin: model.Origin{Role: model.RoleHelper}}
	service.Mount(model.Mount{Source: "./" + source, Target: settings, ReadOnly: true})
	return service
}

// mountData mounts the claim that has etcd's files, and the loader's record of what is in them.
func (s *Server) mountData(service *model.Service) {
	source := s.Plan.Storage[s.api.Data].Source
	service.Mount(model.Mount{Source: source, Target: "/data"})
	service.Origin.Data = []string{source}
}

func (s *Server) key(pair *pki.Pair) []byte {
	block, err := pair.KeyBlock(true)
	if s.faults = errors.Join(s.faults, err); err != nil {
		return nil
	}
	return pem.EncodeToMemory(block)
}

func (s *Server) pairFiles(pairs map[string]*pki.Pair) map[string][]byte {
	files := map[string][]byte{}
	for name, pair := range pairs {
		files[name+".crt"], files[name+".key"] = pki.PEM(pair.Chain[0]), s.key(pair)
	}
	return files
}

// addEtcd lets in only the holder of its own certificate, since every pod can reach it.
func (s *Server) addEtcd(pair *pki.Pair) string {
	service := s.helper("etcd", s.Config.HelperImages.Etcd, s.pairFiles(map[string]*pki.Pair{"etcd": pair}))
	service.Entrypoint = []string{
		"etcd", "--data-dir=/data/etcd", "--listen-client-urls=https://0.0.0.0:2379", "--advertise-client-urls=" + s.etcdURL(),
		"--client-cert-auth", "--trusted-ca-file=" + settings + "/etcd.crt", "--cert-file=" + settings + "/etcd.crt", "--key-file=" + settings + "/etcd.key",
		"--listen-peer-urls=http://127.0.0.1:2380", "--log-level=warn",
		// The only member would wait a second to be elected.
		"--heartbeat-interval=20", "--election-timeout=100",
	}
	service.Restart = model.UnlessStopped
	service.Attach(model.DefaultNetwork).IPv4Address = s.Plan.Etcd
	s.mountData(service)
	return s.Project.Add("api-etcd", service)
}

func (s *Server) etcdURL() string { return "https://" + s.Plan.Etcd + ":2379" }

func (s *Server) addServer(etcd string, pairs map[string]*pki.Pair) string {
	files, address := s.pairFiles(pairs), s.api.Service.IP
	files["ca.crt"] = pki.PEM(pairs["server"].Root())
	service := s.helper("server", s.Config.HelperImages.APIServer, files)
	service.Entrypoint = []string{
		"kube-apiserver", fmt.Sprint("--secure-port=", kube.APIPort), "--advertise-address=" + address, "--etcd-servers=" + s.etcdURL(),
		"--service-cluster-ip-range=" + netip.PrefixFrom(netip.MustParseAddr(address), plan.APIRangeBits).Masked().String(),
		"--anonymous-auth=false", "--authorization-mode=RBAC", "--allow-privileged", "--profiling=false",
		// The tokens are made before the server runs, so they name no object in it.
		"--service-account-lookup=false", "--service-account-issuer=https://" + s.api.Service.FQDN(),
		// These wait for a controller, or for objects that only a cluster's administrator would add.
		"--disable-admission-plugins=PodSecurity,Priority,ResourceQuota,RuntimeClass,StorageObjectInUseProtection,TaintNodesByCondition",
		"--enable-aggregator-routing", "--requestheader-username-headers=X-Remote-User", "--requestheader-group-headers=X-Remote-Group",
		"--requestheader-extra-headers-prefix=X-Remote-Extra-",
	}
	for _, file := range [][2]string{
		{"etcd-cafile", "etcd.crt"}, {"etcd-certfile", "etcd.crt"}, {"etcd-keyfile", "etcd.key"},
		{"tls-cert-file", "server.crt"}, {"tls-private-key-file", "server.key"}, {"client-ca-file", "ca.crt"},
		{"service-account-key-file", "tokens.crt"}, {"service-account-signing-key-file", "tokens.key"},
		{"requestheader-client-ca-file", "proxy.crt"}, {"proxy-client-cert-file", "proxy.crt"}, {"proxy-client-key-file", "proxy.key"},
	} {
		service.Entrypoint = append(service.Entrypoint, "--"+file[0]+"="+settings+"/"+file[1])
	}
	// It has no state of its own, and would wait a minute for its clients' watches.
	service.Restart, service.StopSignal = model.UnlessStopped, "SIGKILL"
	service.Attach(model.DefaultNetwork).IPv4Address = address
	service.After(etcd, model.Started)
	return s.Project.Add("api-server", service)
}

func (s *Server) addLoader() string {
	files, err := s.stages()
	s.faults = errors.Join(s.faults, err)
	files["kubeconfig"] = s.kubeconfig(s.api.Service.IP)
	service := s.helper("objects", s.Config.HelperImages.Kubectl, files)
	service.Entrypoint, service.Origin.OneShot = []string{s.Tool(service, "load"), settings, "/data/loaded"}, true
	s.mountData(service)
	service.After(s.api.Service.Forwarder, model.Started)
	return s.Project.Add("api-objects", service)
}

// kubeconfig is the administrator's.
func (s *Server) kubeconfig(address string) []byte {
	admin, err := s.Issuer.Administrator()
	if s.faults = errors.Join(s.faults, err); err != nil {
		return nil
	}
	name, namespace := s.Project.Name, kube.APINamespace
	if len(s.Plan.Pods) > 0 {
		namespace = s.Plan.Pods[0].Namespace
	}
	data, err := yaml.Marshal(clientcmd.Config{
		APIVersion: "v1", Kind: "Config", CurrentContext: name,
		Clusters: []clientcmd.NamedCluster{{Name: name, Cluster: clientcmd.Cluster{
			Server: "https://" + address, TLSServerName: kube.APIName, CertificateAuthorityData: pki.PEM(admin.Root()),
		}}},
		AuthInfos: []clientcmd.NamedAuthInfo{{Name: name, AuthInfo: clientcmd.AuthInfo{ClientCertificateData: pki.PEM(admin.Chain[0]), ClientKeyData: s.key(admin)}}},
		Contexts:  []clientcmd.NamedContext{{Name: name, Context: clientcmd.Context{Cluster: name, AuthInfo: name, Namespace: namespace}}},
	})
	s.faults = errors.Join(s.faults, err)
	return data
}

// Finish writes the user's kubeconfig, if the server is published.
func (s *Server) Finish() error {
	if s.api == nil || s.api.Published == "" {
		return nil
	}
	file := s.Project.SecretsFolder + "/" + folder + "/kubeconfig"
	s.Project.Files[file] = model.File{Data: s.kubeconfig(s.api.Published), Mode: 0o600}
	s.Report.Notes = append(s.Report.Notes, "To reach the API server: kubectl --kubeconfig "+model.ShellWord(file)+" get pods")
	return s.faults
}
