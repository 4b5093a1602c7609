package skills

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"triggerfish/config"
)

func describe(t *testing.T, dir config.Dir, name, description string) {
	t.Helper()
	if err := os.MkdirAll(dir.Join("skills", name), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(dir.Join("skills", name, "SKILL.md"), []byte("---\ndescription: "+description+"\n---\nSteps"), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestThePromptNamesEachNewSkillWithinItsBudget(t *testing.T) {
	dir := config.Dir(t.TempDir())
	library := New(dir)
	for i := range maxListed {
		name := fmt.Sprint("a-skill-with-a-long-name-", i)
		describe(t, dir, name, strings.Repeat("déjà vu ", 100))
		if text := library.Prompt(); len(text) > promptBytes || !strings.Contains(text, name) {
			t.Fatalf("with %s, %d bytes: %s", name, len(text), text)
		}
	}
}

func TestThePromptCatchesUpWithAnEdit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := config.Dir(t.TempDir())
		library := New(dir)
		describe(t, dir, "a", "old")
		library.Prompt()
		describe(t, dir, "a", "the newer")
		time.Sleep(2 * recheckAfter)
		library.Prompt()
		synctest.Wait()
		if text := library.Prompt(); !strings.Contains(text, "- a: the newer") {
			t.Error(text)
		}
	})
}
