package mirror

import "strings"

// Origin tells how a source was named. A run never touches the copies of another origin.
type Origin string

// The origins of live objects. From qualifies them when the source is in another cluster.
const (
	Annotated Origin = "annotation"
	AdHoc     Origin = "adhoc"
)

// anyFolder is the origin that release 0.1.0 gave to the objects of all files.
const anyFolder Origin = "file"

// Folder is the origin of the objects in a folder's files.
func Folder(name string) Origin { return anyFolder + Origin("/"+name) }

// Chart is the origin of the objects of a Helm release.
func Chart(release string) Origin { return Origin("chart/" + release) }

// From returns the origin of sources in another cluster.
func (o Origin) From(cluster string) Origin { return o + Origin("@"+cluster) }

// FolderName is the inverse of Folder.
func (o Origin) FolderName() (name string, ok bool) {
	return strings.CutPrefix(string(o), string(Folder("")))
}

// Rendered tells whether the sources come from files or a chart, and so are in no cluster.
func (o Origin) Rendered() bool {
	_, folder := o.FolderName()
	return folder || o == anyFolder || strings.HasPrefix(string(o), string(Chart("")))
}

// Annotated tells whether the sources are annotated objects, in this cluster or another.
func (o Origin) Annotated() bool { return strings.HasPrefix(string(o), string(Annotated)) }

// AsAdHoc turns the origin of annotated sources into that of ad hoc ones in the same cluster.
func (o Origin) AsAdHoc() Origin {
	if cluster, ok := strings.CutPrefix(string(o), string(Annotated)); ok {
		return AdHoc + Origin(cluster)
	}
	return o
}

// Answers tells whether a run with these options answers for the copies of an origin.
func (o *Options) Answers(origin Origin) bool {
	for _, folder := range o.Folders {
		// A file may have moved within the folder.
		if strings.HasPrefix(string(origin)+"/", string(folder)+"/") {
			return true
		}
	}
	_, fromFiles := o.Origin.FolderName()
	return origin == o.Origin || fromFiles && origin == anyFolder
}
