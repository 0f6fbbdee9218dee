package cli

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func simulate(t *testing.T, args string) (string, error) {
	t.Helper()
	var out bytes.Buffer
	cmd := Command()
	cmd.SetOut(&out)
	cmd.SetErr(new(bytes.Buffer))
	cmd.SetArgs(append([]string{"simulate", "--transactions=2000"}, strings.Split(args, " ")...))
	err := cmd.ExecuteContext(t.Context())
	return out.String(), err
}

func TestASweepGivesATableTidyRowsAndAPlot(t *testing.T) {
	rows, plot := filepath.Join(t.TempDir(), "tips.csv"), filepath.Join(t.TempDir(), "tips.svg")
	out, err := simulate(t, "--runs=3 --seed=5 --sweep rate=50,200 --sweep parents=2,4 --csv="+rows+" --plot="+plot)
	if want := `(?s)^rate +parents +expectedTips +meanTips .*\n50 +2 +10 +[\d.]+ ± .*\n50 +4 .*\n200 +2 +40 .*\n200 +4 .*seeds 5 to 7.*delaySeconds=0.1`; err != nil || !regexp.MustCompile(want).MatchString(out) {
		t.Errorf("got %s and %v", out, err)
	}
	for name, want := range map[string]string{rows: `(?s)^terminals,rate,.*,figure,mean,low,high,runs,firstSeed,lastSeed,version\n.*,dishonest.leftBehind,,,,0,5,7,`, plot: `(?s)parents 4.*theory`} {
		if text, err := os.ReadFile(name); err != nil || !regexp.MustCompile(want).Match(text) {
			t.Errorf("%s has %.600s: %v", name, text, err)
		}
	}
	if _, err := simulate(t, "--terminals=2 --sweep attack=none,SPAM --figure=dishonest.leftBehind --plot="+plot); err != nil {
		t.Errorf("words, and a figure that one setting lacks: %v", err)
	}
}

func TestAMistakeInASweepIsNamed(t *testing.T) {
	for args, cause := range map[string]string{
		"--sweep rates=1,2": "the flags are", "--sweep rate": "one flag and", "--sweep rate=1,parents=2": "one flag and", "--sweep rate=x": "invalid argument",
		"--sweep attack=spam,Spam": "twice", "--attack=withhold": "shorter hold", "--terminals=2 --min-terminals=3": "not so many", "--sweep rate=1,1.0": "1.0 twice",
		"--sweep rate=1 --rate=2": "given twice", "--sweep parents=2,9": "from 2 to 8", "--parents=0": "can be 0", "--sweep alpha=1,2": "needs --selection Weighted",
		"--hold=1s --attack=spam": "needs --attack withhold", "--attack=lazy": "--lazy", "--runs=0": "at least 1", "--runs=2 --figure=tips": "meanTips", "--figure=starved": "needs --runs",
	} {
		if _, err := simulate(t, args); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s gives %v, want %s", args, err, cause)
		}
	}
}
