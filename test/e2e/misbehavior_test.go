package e2e

import (
	"encoding/csv"
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fusionsim/fusionsim/api/v1alpha1"
	"github.com/fusionsim/fusionsim/test/harness"
)

// confirmedOfSpammer counts fusion1's confirmed readings in an export, and those among them that no transaction of fusion2 had approved by then.
func confirmedOfSpammer(bed *harness.Bed) (confirmed, unapproved int) {
	const terminal, id, kind, parent1, parent2, created, confirmedAt = 0, 2, 3, 6, 7, 8, 9
	rows, err := csv.NewReader(strings.NewReader(bed.Kubectl("fusionsim", "export", "--format=csv"))).ReadAll()
	harness.Check(bed.T, err)
	byID, approvedAt := map[string][]string{}, map[string]string{}
	var approve func(tx, at string)
	approve = func(tx, at string) {
		if row := byID[tx]; row != nil && approvedAt[tx] == "" {
			approvedAt[tx] = at
			approve(row[parent1], at)
			approve(row[parent2], at)
		}
	}
	for _, row := range rows[1:] {
		if byID[row[id]] = row; row[terminal] == "fusion2" {
			approve(row[id], row[created])
		}
	}
	for _, row := range rows[1:] {
		if row[terminal] == "fusion1" && row[kind] == "business" && row[confirmedAt] != "" {
			if confirmed++; approvedAt[row[id]] == "" || approvedAt[row[id]] > row[confirmedAt] {
				unapproved++
			}
		}
	}
	return confirmed, unapproved
}

func TestSpamConfirmsItselfOnlyWithoutMinTerminals(t *testing.T) {
	t.Parallel()
	for _, minTerminals := range []int{1, 2} {
		t.Run(fmt.Sprint(minTerminals), func(t *testing.T) {
			bed := cluster.Bed(t, "terminals.count=2", "terminals.spec.replicas=1", "ledger.spec.cloud.replicas=1", fmt.Sprint("ledger.spec.consensus.minTerminals=", minTerminals))
			patch(bed, "fusionterminal", "fusion1", "{behavior: spam}")
			addMeter(bed, "flood")
			harness.Await(bed.Namespace, harness.Ledger, "to have spam", func(l *v1alpha1.Ledger) bool {
				return minTerminals == 1 && l.Status.Confirmed > 100 || l.Status.AwaitingTerminals > 100
			})
			if status := bed.Kubectl("fusionsim", "status"); !strings.Contains(status, "fusion1, as spam") {
				t.Errorf("status doesn't name the spammer:\n%s", status)
			}

			t.Log("An honest terminal begins to send.")
			bed.Apply(`{apiVersion: fusionsim.dev/v1alpha1, kind: Device, metadata: {name: honest}, spec: {terminalName: fusion2, telemetry: {interval: 100ms}}}`)
			harness.Await(bed.Namespace, harness.Ledger, "to confirm", func(l *v1alpha1.Ledger) bool { return l.Status.Confirmed > 100 })
			if confirmed, unapproved := confirmedOfSpammer(bed); confirmed < 90 || (unapproved == 0) != (minTerminals == 2) {
				t.Errorf("%d are confirmed, and %d of those without honest approval", confirmed, unapproved)
			}
			if verdict := bed.Kubectl("fusionsim", "verify"); strings.Contains(verdict, "the approval of 2 terminals") != (minTerminals == 2) {
				t.Errorf("verify says\n%s", verdict)
			}
			if minTerminals == 2 {
				bed.AwaitCondition("Ledger", harness.Ledger, "EnoughTerminals", metav1.ConditionTrue)
				bed.Kubectl("scale", "fusionterminal", "fusion2", "--replicas=0")
				bed.AwaitCondition("Ledger", harness.Ledger, "EnoughTerminals", metav1.ConditionFalse, "TooFewTerminals")
			}
		})
	}
}
