package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"triggerfish/config"
	"triggerfish/messages"
)

func auditCommand() *cobra.Command {
	cmd := commandGroup("audit", "Look at the record of the gate's decisions")
	var query messages.AuditQuery
	list := report(&cobra.Command{Use: "list", Short: "List decisions, newest first", Args: cobra.NoArgs},
		func(cmd *cobra.Command, dir config.Dir, _ []string) ([]messages.AuditRecord, error) {
			return auditRecords(cmd.Context(), dir, query)
		}, describeAudit)
	list.Flags().StringVar((*string)(&query.Session), "session", "", "only this session, by id or name")
	list.Flags().StringVar((*string)(&query.Verdict), "verdict", "", "only this verdict, such as write_down")
	list.Flags().BoolVar(&query.Refused, "refused", false, "only refusals")
	list.Flags().IntVarP(&query.Limit, "limit", "n", 50, "the most to show, or 0 for all")

	var found messages.AuditReport
	verify := report(&cobra.Command{Use: "verify", Short: "Check that no record was changed or removed", Args: cobra.NoArgs},
		func(cmd *cobra.Command, dir config.Dir, _ []string) (_ messages.AuditReport, err error) {
			found, err = rpc(cmd.Context(), dir, messages.VerifyAudit, messages.None{})
			return found, err
		}, describeVerification)
	verify.PostRunE = func(*cobra.Command, []string) error {
		if found.Intact {
			return nil
		}
		return errors.New("the audit log is not as it was written. Unless you replaced data/store or data/audit.key yourself, check the disk, and who can write to the data directory")
	}
	cmd.AddCommand(list, verify)
	return cmd
}

func auditRecords(ctx context.Context, dir config.Dir, query messages.AuditQuery) ([]messages.AuditRecord, error) {
	verdicts := []messages.Verdict{
		messages.Allowed, messages.Asked, messages.Approved, messages.Denied,
		messages.WriteDown, messages.AboveClearance, messages.Forbidden, messages.OverBudget,
	}
	query.Verdict = messages.Verdict(strings.ReplaceAll(strings.ToLower(string(query.Verdict)), "-", "_"))
	if query.Verdict != "" && !slices.Contains(verdicts, query.Verdict) {
		return nil, fmt.Errorf("%q is not a verdict: use one of %v", query.Verdict, verdicts)
	}
	if query.Limit < 0 {
		return nil, errors.New("--limit is negative: give a number of records, or 0 for all")
	}
	all, wanted := []messages.AuditRecord{}, query.Limit
	for ; ; query.Before = all[len(all)-1].Seq {
		query.Limit = max(wanted-len(all), 0)
		page, err := rpc(ctx, dir, messages.ListAudit, query)
		all = append(all, page...)
		if err != nil || len(page) < messages.AuditPage || len(all) == wanted {
			return all, err
		}
	}
}

func describeAudit(out io.Writer, records []messages.AuditRecord) {
	if len(records) == 0 {
		fmt.Fprintln(out, "No decision matches.")
		return
	}
	level := func(l messages.Level) string {
		if l == 0 {
			return "-"
		}
		return l.String()
	}
	table := newTable(out, "NO.\tTIME\tSESSION\tFLOW\tNAME\tLABEL\tREADS\tEXIT\tVERDICT")
	for _, r := range records {
		fmt.Fprintf(table, "%d\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\n",
			r.Seq, localTime(r.At), r.Session, r.Flow, r.Name, r.Label, level(r.Reads), level(r.Exit), r.Verdict)
	}
	_ = table.Flush() // into memory
}

func describeVerification(out io.Writer, found messages.AuditReport) {
	if found.Intact {
		fmt.Fprintln(out, "The audit log is intact.")
	}
	fmt.Fprintf(out, "Records: %d verified, %d expired, %d never written (a full or failing disk).\n", found.Records, found.Expired, found.Lost)
	for _, fault := range found.Faults {
		fmt.Fprintf(out, "Records %d to %d are %s.\n", fault.First, fault.Last, fault.Damage)
	}
}
