package local

import (
	"maps"
	"os/exec"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"dekube/internal/property"
)

func TestTranslate(t *testing.T) {
	view := View{
		Namespace: "shop", Host: "127.0.0.1", Folders: map[string]string{"/etc/app": "/p/configmaps/app", "/etc/app/key": "/p/secrets/key"},
		Services: []Service{{"shop", "db", map[int32]int32{5432: 15432}}, {"shop", "mail", nil}, {"other", "web", map[int32]int32{80: 8080}}},
	}
	given, want := map[string]string{}, map[string]string{}
	for _, c := range [][3]string{
		{"DB_HOST", "db", "127.0.0.1"}, {"DB_PORT", "5432", "15432"}, {"DB_NAME", "db", "db"},
		{"URL", "postgres://db:pw@db.shop.svc/db", "postgres://db:pw@127.0.0.1:15432/db"},
		{"WEB", "http://web.other/etc/app", "http://127.0.0.1:8080/etc/app"}, {"STRANGER", "http://web/", "http://web/"},
		{"MAIL", "mail:587", "mail:587"},
		{"FILES", "--config=/etc/app/a.yml /etc/app/key /etc/apple", "--config=/p/configmaps/app/a.yml /p/secrets/key /etc/apple"},
	} {
		given[c[0]], want[c[0]] = c[1], c[2]
	}
	got, problems := view.Translate(given)
	if !maps.Equal(got, want) || len(problems) != 1 || !strings.HasPrefix(problems[0], "MAIL names the Service mail") {
		t.Errorf("got %q\nwant %q\nproblems %q", got, want, problems)
	}
}

func TestAShellReadsTheSameValue(t *testing.T) {
	property.Check(t, func(r *rapid.T) {
		value := rapid.StringOf(rapid.RuneFrom([]rune("a '\"$`\\\n#~=;é"))).Draw(r, "value")
		got, err := exec.CommandContext(t.Context(), "sh", "-c", Dotenv(map[string]string{"V": value})+`printf %s "$V"`).Output()
		if err != nil || string(got) != value {
			r.Fatalf("got %q: %v", got, err)
		}
	})
}
