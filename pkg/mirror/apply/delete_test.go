package apply_test

import (
	"testing"

	"dekube/pkg/mirror"
	"dekube/pkg/mirror/apply"
	mt "dekube/pkg/mirror/internal/mirrortest"
)

func TestDeleteTakesTheSameSelection(t *testing.T) {
	w := newWorld(t)
	w.Annotated("db", "a")
	w.once(mt.Run{}, "a/db created")
	w.once(mt.Run{Source: "db", To: "b,c"}, "b/db created, c/db created")
	w.once(mt.Run{Source: "db", To: "b", Name: "twin"}, "b/db kept, b/twin created, c/db kept")
	w.check((*apply.Job).Once, rendered(w.Job(mt.Run{To: "a", Name: "filed"}), mirror.Folder("f"), mirror.Secret, "db"), "a/filed created")

	w.delete(mt.Run{Mode: apply.Preview}, "a/db deleted")
	w.delete(mt.Run{Source: "db", To: "typo"}, "typo/db unavailable")
	w.delete(mt.Run{Source: "db", To: "a"}, "a/db kept, a/filed kept")
	w.delete(mt.Run{Source: "db", To: "b", Name: "twin"}, "b/twin deleted")
	w.delete(mt.Run{Source: "db", To: "b"}, "b/db deleted")
	w.Annotate("src/db", mirror.KeyTransform, "rules: {")
	w.delete(mt.Run{Source: "db"}, "a/db deleted, a/filed kept, c/db deleted")
	if w.Secrets() != "a/filed" || w.Get(mt.Key("src/db")) == nil {
		t.Errorf("the Secrets are %q", w.Secrets())
	}
}

func TestClaimsAreDeletedOnlyByName(t *testing.T) {
	w, claim := newWorld(t), mt.CoreKind("PersistentVolumeClaim")
	kinds := []mirror.Kind{claim}
	w.Source(claim, "data", mirror.KeySync, "true", mirror.KeyTargets, "a")
	w.once(mt.Run{Kinds: kinds}, "a/data created")
	chart := func() *apply.Job { return rendered(w.Job(mt.Run{To: "b"}), mirror.Chart("shop"), claim, "data") }
	w.check((*apply.Job).Once, chart(), "b/data created")

	w.Delete(mt.Key("persistentvolumeclaims src/data"))
	w.Label("namespaces /a", mirror.KeyAllow, "false")
	w.once(mt.Run{Kinds: kinds, Prune: mirror.PruneAll}, "a/data kept")
	w.delete(mt.Run{Kinds: kinds}, "a/data kept")
	w.check((*apply.Job).Delete, chart(), "b/data kept")
	w.delete(mt.Run{Kinds: kinds, Source: "data"}, "a/data deleted, b/data kept")
	w.delete(mt.Run{Kinds: kinds, Source: "data", To: "all"}, "b/data kept")
	w.delete(mt.Run{Kinds: kinds, Source: "data", To: "b"}, "b/data deleted")
}
