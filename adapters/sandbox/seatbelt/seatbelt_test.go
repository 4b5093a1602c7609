package seatbelt

import (
	"slices"
	"strings"
	"testing"
)

func TestPathsStayOutOfTheProfile(t *testing.T) {
	const odd = `/a")) (allow default) ;`
	args := Args([]string{odd}, []string{"/w"}, nil, 0)
	profile := args[len(args)-1]
	if !slices.Equal(args[:5], []string{"-D", "P0=" + odd, "-D", "P1=/w", "-p"}) || strings.Contains(profile, "allow default") {
		t.Fatalf("got %q", args)
	}
	if strings.Contains(profile, "network") || strings.Count(profile, "file-write* ") != 1 || !strings.Contains(profile, `file-write* (subpath (param "P1"))`) {
		t.Fatal(profile)
	}
	if strings.Contains(profile, "(allow file-read-metadata)") || !strings.Contains(profile, `(path-ancestors (param "P1"))`) {
		t.Fatal(profile)
	}
	if profile := Args(nil, nil, nil, 4000)[1]; !strings.Contains(profile, `"localhost:4000"`) {
		t.Fatal(profile)
	}
}
