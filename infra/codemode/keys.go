package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/codemode-lambda/codemode/infra/project"
	"github.com/codemode-lambda/codemode/shared/access"
	"github.com/codemode-lambda/codemode/shared/auth"
)

func init() { root.AddCommand(keysCommand()) }

// keysFlags are those that every keys command takes.
type keysFlags struct {
	keyTable
	json bool
}

func keysCommand() *cobra.Command {
	var flags keysFlags
	cmd := &cobra.Command{
		Use:   "keys",
		Short: "Create, list and revoke API keys",
		Long: `Create, list and revoke API keys.

The keys are in the DynamoDB table of the stack that --stack names, or else in CODEMODE_TABLE.
The region and the credentials are the AWS SDK's usual ones.`,
		Args:              cobra.NoArgs,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error { return refuseBlankFlags(cmd) },
		RunE:              func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.PersistentFlags().StringVar(&flags.stack, "stack", "", "the deployed CloudFormation stack's `name`")
	cmd.PersistentFlags().StringVar(&flags.region, "region", "", "the AWS `region`, in place of AWS_REGION")
	cmd.PersistentFlags().StringVar(&flags.profile, "profile", "", "the AWS `profile`, in place of AWS_PROFILE")
	cmd.PersistentFlags().BoolVar(&flags.json, "json", false, "print JSON")
	cmd.AddCommand(createKeyCommand(&flags), listKeysCommand(&flags), revokeKeyCommand(&flags))
	return cmd
}

func createKeyCommand(flags *keysFlags) *cobra.Command {
	var key auth.Key
	var scopes, groups, secretFiles []string
	var expires string
	cmd := &cobra.Command{
		Use:   "create --scopes a,b",
		Short: "Create a key, and show it once",
		Example: `  codemode keys create --stack codemode --scopes batches:read,glossaries:read --subject nightly-report --expires 30d
  codemode keys create --stack codemode --scopes '*' --workspace acme --json
  codemode keys create --stack codemode --scopes '*' --subject agent --approval
  codemode keys create --stack codemode --scopes codemode:approve --subject reviewer --group finance`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fmt.Errorf("unexpected %q: part scopes with commas, and if you gave *, quote it", args[0])
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if key.Scopes = strings.FieldsFunc(strings.Join(scopes, ","), auth.IsScopeSeparator); len(key.Scopes) == 0 {
				return errors.New("say what the key may do, as in --scopes batches:read,glossaries:read, or --scopes '*' for everything")
			}
			for _, list := range groups {
				for group := range strings.SplitSeq(list, ",") {
					key.Groups = append(key.Groups, strings.TrimSpace(group))
				}
			}
			if expires != "" {
				if key.Expires, err = parseExpiry(expires, time.Now()); err != nil {
					return err
				}
			}
			if err := readAPISecrets(&key, secretFiles, cmd.InOrStdin()); err != nil {
				return fmt.Errorf("--api-secret-file: %w", err)
			}
			return flags.with(cmd.Context(), func(ctx context.Context, keys *auth.Keys) error {
				created, secret, err := keys.Create(ctx, key)
				if err != nil {
					return err
				}
				return printNewKey(cmd.OutOrStdout(), created, secret, flags.json)
			})
		},
	}
	cmd.Flags().StringArrayVar(&scopes, "scopes", nil, "what the key may do, as a `list` such as a,b; * is everything")
	cmd.Flags().StringVar(&key.Workspace, "workspace", access.DefaultWorkspace, "the `name` of the workspace that the key is confined to")
	cmd.Flags().StringVar(&key.Subject, "subject", "", "the `name` by which the API and the audit trail know the caller (default the key's ID)")
	cmd.Flags().StringVar(&key.Name, "name", "", "the `name` that approvers and notifications show (default the subject)")
	cmd.Flags().StringArrayVar(&groups, "group", nil, "the `name` of a group that the approver is in, as rules name it; repeat it for several")
	cmd.Flags().StringVar(&expires, "expires", "", "`when` the key stops working: 12h, 30d, or a date or time such as 2031-01-31 (default never)")
	cmd.Flags().StringArrayVar(&secretFiles, "api-secret-file", nil, "a `file` with the key's own credential for the API, sent as {secret}; - is standard input. For named APIs, repeat it as NAME=FILE")
	cmd.Flags().BoolVar(&key.Approval, "approval", false, "make each of the key's writes wait for a person, whose key has the one scope "+access.Approve)
	cmd.Flags().IntVar(&key.RequestsPerMinute, "requests-per-minute", 0, "the key's own request limit (default the deployment's)")
	cmd.Flags().IntVar(&key.RunsPerMinute, "runs-per-minute", 0, "the key's own run limit (default the deployment's)")
	return cmd
}

// readAPISecrets sets a key's own secrets from arguments of the form FILE or NAME=FILE.
func readAPISecrets(key *auth.Key, arguments []string, stdin io.Reader) error {
	secrets := map[string]access.Secret{}
	for _, argument := range arguments {
		apiName, file, isNamed := strings.Cut(argument, "=")
		if !isNamed || !project.IsValidName(apiName) { // ./a=b is a file
			apiName, file = "", argument
		}
		if file == "" {
			return errors.New("the file's name is empty")
		}
		if _, repeated := secrets[apiName]; repeated {
			return errors.New("it is given twice for one API")
		}
		secret, err := readAPISecret(file, stdin)
		if err != nil {
			return err
		}
		secrets[apiName] = secret
	}
	key.APISecret, key.NamedAPISecrets = secrets[""], secrets
	delete(secrets, "")
	return nil
}

// readAPISecret reads a file as editors and shells save it: with or without a byte order mark and a line's end.
func readAPISecret(name string, from io.Reader) (access.Secret, error) {
	if name != "-" {
		file, err := os.Open(name)
		if err != nil { // the name is left out, in case it is the secret itself
			return access.Secret{}, fmt.Errorf("%w; give a file's name, or - for standard input", errors.Unwrap(err))
		}
		defer file.Close()
		from = file
	}
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(from, unicode.BOMOverride(transform.Nop)), 2*auth.MaxAPISecretBytes))
	secret := strings.TrimSpace(string(data))
	if err == nil && secret == "" {
		err = errors.New("it is empty")
	}
	return access.NewSecret(secret), err
}

// refuseBlankFlags catches a script's unset variable, which would mean another table, the default workspace, no expiry or the usual limit.
func refuseBlankFlags(cmd *cobra.Command) error {
	for _, name := range []string{"workspace", "subject", "name", "expires", "stack"} {
		if flag := cmd.Flag(name); flag != nil && flag.Changed && flag.Value.String() == "" {
			return fmt.Errorf("--%s is empty", name)
		}
	}
	for _, name := range []string{"requests-per-minute", "runs-per-minute"} {
		if limit, _ := cmd.Flags().GetInt(name); cmd.Flags().Changed(name) && limit < 1 {
			return fmt.Errorf("--%s must be at least 1", name)
		}
	}
	return nil
}

// parseExpiry reads a duration, a number of days, a date (its start, in UTC) or an RFC 3339 time.
func parseExpiry(text string, now time.Time) (time.Time, error) {
	var when time.Time
	count, inDays := strings.CutSuffix(text, "d")
	if duration, err := time.ParseDuration(text); err == nil {
		when = now.Add(duration)
	} else if days, err := strconv.ParseInt(count, 10, 20); err == nil && inDays { // 20 bits keep the year within four digits
		when = now.UTC().AddDate(0, 0, int(days))
	} else if when, err = time.Parse(time.DateOnly, text); err != nil {
		if when, err = time.Parse(time.RFC3339, text); err != nil {
			return time.Time{}, fmt.Errorf("--expires %q is not a duration such as 12h or 30d, or a date such as 2031-01-31", text)
		}
	}
	if !when.After(now) {
		return time.Time{}, fmt.Errorf("--expires %q is not in the future", text)
	}
	return when, nil
}

func listKeysCommand(flags *keysFlags) *cobra.Command {
	return &cobra.Command{
		Use:     "list",
		Short:   "List the keys, without their secrets",
		Example: "  codemode keys list --stack codemode",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return flags.with(cmd.Context(), func(ctx context.Context, keys *auth.Keys) error {
				list, err := keys.List(ctx)
				switch {
				case list == nil:
					return err
				case flags.json:
					return errors.Join(json.NewEncoder(cmd.OutOrStdout()).Encode(list), err)
				default:
					return errors.Join(printKeys(cmd.OutOrStdout(), list...), err)
				}
			})
		},
	}
}

func revokeKeyCommand(flags *keysFlags) *cobra.Command {
	return &cobra.Command{
		Use:     "revoke ID",
		Short:   "Revoke a key, by its ID or by the key itself",
		Example: "  codemode keys revoke --stack codemode 3f9a1c07be52d648",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("name one key to revoke, by the ID that `codemode keys list` shows")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			id := strings.ToLower(strings.TrimSpace(args[0]))
			if derived, isKey := auth.ExtractID(id); isKey {
				id = derived
			}
			return flags.with(cmd.Context(), func(ctx context.Context, keys *auth.Keys) error {
				err := keys.Revoke(ctx, id)
				switch {
				case errors.Is(err, auth.ErrNoSuchKey): // only the start is repeated, in case it is a mistyped key
					return fmt.Errorf("no key has the ID %.16q; `codemode keys list` shows them", id)
				case err != nil:
					return err
				case flags.json:
					_, err = fmt.Fprintf(cmd.OutOrStdout(), "{\"id\":%q,\"revoked\":true}\n", id)
				default:
					_, err = fmt.Fprintf(cmd.OutOrStdout(), "Revoked %s. It stops working within 10 seconds.\n", id)
				}
				return err
			})
		},
	}
}

func printNewKey(out io.Writer, key auth.Key, secret string, asJSON bool) error {
	if asJSON {
		return json.NewEncoder(out).Encode(map[string]string{"id": key.ID, "key": secret})
	}
	if err := printKeys(out, key); err != nil {
		return err
	}
	_, err := fmt.Fprintf(out, "\nThe key is shown only this once:\n\n  %s\n\nSend it as Authorization: Bearer KEY.\n", secret)
	return err
}

func printKeys(out io.Writer, keys ...auth.Key) error {
	if len(keys) == 0 {
		_, err := fmt.Fprintln(out, "There are no keys. Make one with `codemode keys create`.")
		return err
	}
	const minute = "2006-01-02 15:04Z"
	limit := func(n int) string {
		if n == 0 {
			return "default"
		}
		return strconv.Itoa(n)
	}
	yesNo := map[bool]string{true: "yes", false: "no"}
	columns := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(columns, "ID\tSUBJECT\tWORKSPACE\tCREATED\tEXPIRES\tREQUESTS/MIN\tRUNS/MIN\tAPPROVAL\tAPI SECRET\tSCOPES\tGROUPS\tNAME")
	for _, key := range keys {
		expires := key.Expires.UTC().Format(minute)
		if key.Expires.IsZero() {
			expires = "never"
		} else if key.Expired(time.Now()) {
			expires += " (expired)"
		}
		fmt.Fprintln(columns, strings.Join([]string{
			key.ID, key.Subject, key.Workspace, key.Created.UTC().Format(minute), expires,
			limit(key.RequestsPerMinute), limit(key.RunsPerMinute), yesNo[key.Approval], cmp.Or(strings.Join(key.SecretAPINames, ","), yesNo[key.HasAPISecret]), strings.Join(key.Scopes, ","),
			cmp.Or(strings.Join(key.Groups, ","), "-"), cmp.Or(key.Name, "-"),
		}, "\t"))
	}
	return columns.Flush()
}
