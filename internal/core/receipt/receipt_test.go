package receipt

import (
	"strings"
	"testing"
)

func TestOnlyAReceiptsOwnFieldsAreRead(t *testing.T) {
	const proof = `{"entry": "00", "before": "", "after": [], "signed_after": 0, "signature": "", "key": ""}`
	const fields = `"registration": "ab", "receipt": 1, "reading": ` + proof + `, "confirmation": ` + proof
	for text, want := range map[string]string{
		"{\r\n" + fields + "}\r\n":                                  "",
		`{"code": 0, "message": "ok", "data": {` + fields + `}}`:    "",
		`{"values": {}, "data": {` + fields + `}}`:                  "its envelope",
		`{"values": {}, ` + fields + `}`:                            "doesn't have",
		`{"registration": "cd", ` + fields + `}`:                    "twice",
		`{` + strings.Replace(fields, `"ab"`, `"AB"`, 1) + `}`:      "lower case",
		`{` + strings.Replace(fields, `"after": [], `, ``, 1) + `}`: "lacks one",
		`{"receipt": 2}`: "format 2",
		`{` + fields:     "not a receipt",
	} {
		if _, err := Parse([]byte(text)); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", text, err, want)
		}
	}
}
