package install

import (
	"maps"
	"strings"
	"testing"

	"triggerfish/adapters/skill/reef"
)

func FuzzNoFileNameForgesAListedBlob(f *testing.F) {
	for _, name := range []string{"a/SKILL.md", "a\tb\n120000 blob ff 1\tc", "a/.GIT/config"} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		name = strings.ReplaceAll(name, "\x00", "") // no name in git holds one
		want := map[string]blob{}
		if !reef.IsLitter(name) {
			want[name] = blob{mode: executableMode, id: "ab", size: 12}
		}
		if got := parseListing("100755 blob ab      12\t" + name + "\x00160000 commit cd       -\tmodule\x00"); !maps.Equal(got, want) {
			t.Errorf("listed %+v", got)
		}
	})
}
