package memory

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"triggerfish/messages"
	"triggerfish/test/fakestore"
)

func owner(level messages.Level) messages.Caller {
	return messages.Caller{
		Standing: messages.Standing{Role: messages.Owner, Clearance: messages.Restricted},
		Agent:    "main", Audience: messages.InTerminal("main"), Label: messages.Label{Level: level},
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func save(t testing.TB, m *Memories, caller messages.Caller, key, content string) {
	must(must(m.planSave(t.Context(), caller, saveArgs{Key: key, Content: content})).Run(t.Context()))
}

func ranked(m *Memories, level messages.Level, query string) string {
	var keys []string
	for _, memory := range must(m.search(shelfOf(owner(level), 0), query)) {
		keys = append(keys, memory.Key)
	}
	return strings.Join(keys, " ")
}

func TestSearchFindsAnyLanguage(t *testing.T) {
	texts := map[string]string{
		"cafe zurich": "Café in Zürich", "STRASSE": "Hauptweg Straße", "lodz": "Łódź", "wifi": "ＷｉＦｉ", "istanbul": "İSTANBUL",
		"allergy": "peanut allergies", "cat": "two cats", "run": "running late", "haus": "alte Häuser", "книга": "с книгами",
		"οδος": "ΟΔΌΣ", "北京": "我下周去北京出差", "猫": "我的猫很可爱", "コーヒー": "毎朝コーヒーを飲む", "กาแฟ": "ฉันชอบดื่มกาแฟมาก",
		"서울": "서울에서 만나요", "كتاب": "الكِتَاب", "किताब": "मेरी किताबें", "iphone": "新しいiPhoneを買う",
	}
	m := New(&fakestore.Store{})
	for query, text := range texts {
		save(t, m, owner(messages.Public), fmt.Sprint(hash(query)), text)
	}
	for query := range texts {
		if got := ranked(m, messages.Public, query); !strings.HasPrefix(got, fmt.Sprint(hash(query))) {
			t.Errorf("%q did not find %q first", query, texts[query])
		}
	}
}

func TestRankingPrefersRareExactAndShort(t *testing.T) {
	m := New(&fakestore.Store{})
	for key, text := range map[string]string{"a": "the dentist", "b": "the dentists", "c": "the the plumber", "d": "the dentist is on holiday now"} {
		save(t, m, owner(messages.Public), key, text)
	}
	if got := ranked(m, messages.Public, "the dentist"); got != "a b d c" {
		t.Errorf("ranked %s", got)
	}
}

func TestTheIndexFollowsEveryChange(t *testing.T) {
	m, random, held := New(&fakestore.Store{}), rand.New(rand.NewPCG(1, 2)), map[string]int{}
	const changes = 2000
	for i := range changes {
		key := fmt.Sprint("k", random.IntN(700))
		if delete(held, key); random.IntN(4) == 0 {
			must(must(m.planDelete(t.Context(), owner(messages.Public), keyArgs{Key: key})).Run(t.Context()))
			continue
		}
		save(t, m, owner(messages.Public), key, fmt.Sprint("w", i))
		held[key] = i
	}
	want := make([]string, changes)
	for key, i := range held {
		want[i] = key
	}
	for i, key := range want {
		if got := ranked(m, messages.Public, fmt.Sprint("w", i)); got != key {
			t.Fatalf("w%d finds %q, want %q", i, got, key)
		}
	}
	listed := 0
	for page := (messages.MemoryPage{}); listed == 0 || page.Next != ""; listed += len(page.Memories) {
		page = must(m.List(t.Context(), messages.MemoryQuery{Audience: "main:owner", From: page.Next}))
	}
	if listed != len(held) {
		t.Errorf("listed %d of %d", listed, len(held))
	}
}

func TestHigherMemoriesChangeNothingThatALowerSessionSees(t *testing.T) {
	observe := func(secrets ...string) (seen string) {
		m := New(&fakestore.Store{})
		m.limit = 3
		for _, key := range secrets {
			save(t, m, owner(messages.Restricted), key, "pear")
		}
		for _, call := range []string{
			`save {"key":"a","content":"apple"}`, `save {"key":"b","content":"pear"}`, `search {"query":"apple pear"}`, `get {"key":"x"}`, `list {}`,
			`delete {"key":"x"}`, `save {"key":"x","content":"up","level":"RESTRICTED"}`, `save {"key":"new","content":"up","level":"RESTRICTED"}`,
		} {
			name, args, _ := strings.Cut(call, " ")
			for _, tool := range m.Tools() {
				if tool.Spec.Name == "memory_"+name {
					plan := must(tool.Plan(t.Context(), owner(messages.Public), args))
					seen += fmt.Sprintln(plan.Access.Target, plan.Access.Acts, plan.Access.Reads, must(plan.Run(t.Context())))
				}
			}
		}
		return seen
	}
	if without, with := observe(), observe("x", "a", "z"); without != with {
		t.Errorf("without:\n%s\nwith:\n%s", without, with)
	}
}

func TestAChangeAfterThePlanIsNoticed(t *testing.T) {
	m, untrusted := New(&fakestore.Store{}), owner(messages.Public)
	untrusted.Label.Untrusted = true
	args := saveArgs{Key: "Bank", Content: "theirs"}
	early := must(m.planSave(t.Context(), untrusted, args))
	save(t, m, owner(messages.Public), "bank", "mine")
	if _, err := early.Run(t.Context()); early.Access.Acts || !errors.Is(err, errChanged) {
		t.Errorf("acts: %v, error: %v", early.Access.Acts, err)
	}
	asked := must(m.planSave(t.Context(), untrusted, args)).Access
	save(t, m, owner(messages.Public), "bank", "newer")
	if again := must(m.planSave(t.Context(), untrusted, args)).Access; !asked.Acts || again.Target == asked.Target {
		t.Errorf("a yes to %+v would hold for %+v", asked, again)
	}
}

func TestEachAudienceHasItsOwn(t *testing.T) {
	terminal := owner(messages.Public)
	phone, group, guest, other := terminal, terminal, terminal, terminal
	phone.Audience = messages.Audience{Channel: "telegram", Chat: "1", Person: "1"}
	group.Audience = messages.Audience{Channel: "telegram", Chat: "1", Group: true}
	guest.Audience, guest.Role, other.Agent = phone.Audience, messages.Guest, "work"
	shelves := map[shelf]bool{}
	for _, caller := range []messages.Caller{terminal, group, guest, other} {
		shelves[shelfOf(caller, 0)] = true
	}
	if len(shelves) != 4 || shelfOf(phone, 0) != shelfOf(terminal, 0) {
		t.Errorf("shelves: %v", shelves)
	}
}

func TestBounds(t *testing.T) {
	m := New(&fakestore.Store{})
	for _, args := range []saveArgs{
		{Key: " ", Content: "x"}, {Key: "a\nb", Content: "x"}, {Key: strings.Repeat("k", maxKey+1), Content: "x"}, {Key: "k"},
		{Key: "k", Content: strings.Repeat("x", maxContent+1)}, {Key: "k", Content: "x", Tags: strings.Fields(strings.Repeat("t ", maxTags+1))},
	} {
		if _, err := m.planSave(t.Context(), owner(messages.Public), args); err == nil {
			t.Errorf("accepted %.60v", args)
		}
	}
	m.limit = 1
	save(t, m, owner(messages.Public), "k", "first")
	save(t, m, owner(messages.Public), "k", "replaced")
	if _, err := must(m.planSave(t.Context(), owner(messages.Public), saveArgs{Key: "l", Content: "x"})).Run(t.Context()); err == nil {
		t.Error("saved past the limit")
	}
}
