package audit

import (
	"bytes"
	"cmp"
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/promptcell/promptcell/host/internal/audit/archive"
	"github.com/promptcell/promptcell/host/internal/audit/chain"
	"github.com/promptcell/promptcell/host/internal/catalog"
	"github.com/promptcell/promptcell/host/internal/model"
	"github.com/promptcell/promptcell/internal/text"
	"github.com/promptcell/promptcell/sandbox"
)

// ReplayOptions say what to replay, and with what.
type ReplayOptions struct {
	// Files are a log and its rotated files, in any order.
	Files []string
	// ID, if set, picks one record.
	ID string
	// Values stand in for the sensitive ones, by argument name, in the records they fit.
	Values map[string]string
	// Archive and Key are as when the log was written. By default, all that lie beside
	// the Files are used.
	Archive string
	Key     []byte
	// KeyFile, if set, is a file whose first line is the Key.
	KeyFile string
}

// Verdict says how a replay compares with its record.
type Verdict string

// The verdicts.
const (
	// Identical means the same bytes or, for a call that failed, the same kind of failure.
	Identical Verdict = "identical"
	// Mismatch also covers a record or an archive that is too damaged to run.
	Mismatch Verdict = "mismatch"
	// NotReplayable means that the record, by design, lacks something that the call had.
	NotReplayable Verdict = "not replayable"
	// NotRendered is a call that was refused or cut short for a reason outside the prompt.
	NotRendered Verdict = "not rendered"
)

// Replayed is one recorded call, run again. Its texts are safe to print.
type Replayed struct {
	ID, Prompt string
	// Place is the record's "file:line".
	Place   string
	Verdict Verdict
	// Reason explains any verdict but Identical.
	Reason string
	// Result or Err is what the call gave this time, if it ran.
	Result *model.Result
	Err    error
	// UsedValues reports that ReplayOptions.Values fit this record, and NeedsValues that
	// it could be replayed with other ones.
	UsedValues, NeedsValues bool
}

// Sandbox is where calls are replayed, and the limits of its host.
type Sandbox struct {
	Runtime *sandbox.Runtime
	Engine  sandbox.Source
	Limits  model.Limits
}

// record holds what a replay needs of a line.
type record struct {
	Format int    `json:"format"`
	Event  string `json:"event"`
	ID     string `json:"id"`
	Prompt struct {
		Name     string `json:"name"`
		Digest   string `json:"digest"`
		Manifest string `json:"manifest"`
	} `json:"prompt"`
	Arguments map[string]string `json:"arguments"`
	Withheld  []withheld        `json:"withheld"`
	Sensitive *struct {
		Key    string `json:"key"`
		Values string `json:"values"`
	} `json:"sensitive"`
	Clock           time.Time  `json:"clock"`
	Seed            string     `json:"seed"`
	Lookups         []exchange `json:"lookups"`
	LookupsWithheld string     `json:"lookups_withheld"`
	Outcome         string     `json:"outcome"`
	Result          struct {
		Hash string `json:"hash"`
	} `json:"result"`
}

func parseRecord(line []byte) (*record, error) {
	var r record
	err := json.Unmarshal(line, &r)
	if err == nil || r.Format > Format {
		err = model.CheckFormat("record", r.Format, Format)
	}
	return &r, err
}

// Replay renders recorded calls again, oldest first. An error ends the sequence.
func Replay(ctx context.Context, in Sandbox, options ReplayOptions) iter.Seq2[Replayed, error] {
	return func(yield func(Replayed, error) bool) {
		r := &replayer{ReplayOptions: options, in: in, owner: in.Runtime.NewOwner(sandbox.Share{})}
		defer r.close()
		if err := r.each(ctx, func(replayed Replayed) bool { return yield(replayed, nil) }); err != nil {
			yield(Replayed{}, err)
		}
	}
}

type replayer struct {
	ReplayOptions
	in    Sandbox
	owner *sandbox.Owner
	// The archives and the keys are opened for the first record that needs them.
	restorer *archive.Restorer
	keys     map[string]key // by id
	keyErr   error
}

func (r *replayer) close() {
	if r.restorer != nil {
		r.restorer.Release()
	}
	r.owner.Close()
}

func (r *replayer) each(ctx context.Context, visit func(Replayed) bool) (err error) {
	if r.Files, err = LogFiles(r.Files); err != nil {
		return err
	}
	// A caller that also verifies the chain has read them before.
	if err := checkRereadable(r.Files); err != nil {
		return err
	}
	if r.KeyFile != "" {
		if r.Key, err = readKey(r.KeyFile); err != nil {
			return err
		}
	}
	for line, err := range chain.Lines(r.Files) {
		if err != nil || ctx.Err() != nil {
			return errors.Join(err, ctx.Err())
		}
		if line.Torn && !json.Valid(line.Text) || !bytes.Contains(line.Text, []byte(r.ID)) {
			continue
		}
		rec, err := parseRecord(line.Text)
		if r.ID != "" && rec.ID != r.ID || err == nil && rec.Event != "prompts/get" {
			continue
		}
		out := Replayed{ID: text.Line(rec.ID), Prompt: text.Line(rec.Prompt.Name), Place: line.Place()}
		if err != nil {
			out.judge(Mismatch, "the record cannot be read: %v", err)
		} else if err := r.replay(ctx, rec, &out); err != nil {
			return err
		}
		if !visit(out) || r.ID != "" {
			return nil
		}
	}
	if r.ID != "" {
		return fmt.Errorf("no call has the id %q", r.ID)
	}
	return nil
}

func (out *Replayed) judge(verdict Verdict, format string, args ...any) {
	out.Verdict, out.Reason = verdict, text.Line(fmt.Sprintf(format, args...))
}

// repeats reports whether an outcome depends on the prompt and its input alone.
func repeats(outcome string) bool {
	return outcome == model.Outcome(nil) || slices.ContainsFunc([]error{
		model.ErrInvalidArgument, model.ErrTemplate, model.ErrTrap, model.ErrInvalidResult, model.ErrOutputLimit,
	}, func(kind error) bool { return outcome == model.Outcome(&model.Error{Kind: kind}) })
}

// replay fails only for what would stop every later record too.
func (r *replayer) replay(ctx context.Context, rec *record, out *Replayed) error {
	refused := rec.Seed == "" || slices.ContainsFunc(rec.Withheld, func(w withheld) bool { return w.Reason != isSensitive })
	if rec.Outcome != model.Outcome(nil) && (refused || !repeats(rec.Outcome)) {
		out.judge(NotRendered, "the call ended as %s", rec.Outcome)
		return nil
	}
	// What no value can make up for is the better reason, but values that fit are still told so.
	lacking, unfit := rec.lacks(), r.fillIn(rec)
	out.UsedValues = unfit == nil && len(rec.Withheld) > 0
	if _, wanted := errors.AsType[valuesError](unfit); lacking != nil || unfit != nil {
		out.NeedsValues = wanted && lacking == nil
		out.judge(NotReplayable, "%v", cmp.Or(lacking, unfit))
		return nil
	}
	if err := r.openArchive(); err != nil {
		return err
	}
	if err := r.run(ctx, rec, out); err != nil {
		out.judge(Mismatch, "%v", err)
	} else {
		out.Verdict = Identical
	}
	return ctx.Err()
}

// lacks says what the call had that was never kept.
func (rec *record) lacks() error {
	switch {
	case rec.Prompt.Manifest == "":
		return errors.New("it was recorded without an archive")
	case rec.LookupsWithheld == isSensitive:
		return errors.New("it had a sensitive value and made lookups, which could hold that value and were not kept; giving the value cannot replace their answers")
	case rec.LookupsWithheld != "":
		return errors.New("the answers of its lookups were too large to keep")
	}
	return nil
}

// A valuesError is mended by giving the sensitive values that the call had.
type valuesError struct{ error }

// fillIn puts the sensitive values into a record, or says why it cannot.
func (r *replayer) fillIn(rec *record) error {
	if rec.Sensitive == nil {
		return nil
	}
	values := map[string]string{}
	maps.Copy(values, rec.Arguments)
	for _, w := range rec.Withheld {
		if values[w.Name] = r.Values[w.Name]; values[w.Name] == "" {
			return valuesError{fmt.Errorf("it needs the sensitive value of %q", w.Name)}
		}
	}
	switch k, err := r.key(rec.Sensitive.Key); {
	case err != nil:
		return fmt.Errorf("it had a sensitive value and needs the log's key: %w", err)
	case k == nil:
		return errors.New("it had a sensitive value and was recorded with another key")
	case valuesHash(k, rec.ID, rec.Withheld, values) != rec.Sensitive.Values:
		return valuesError{errors.New("the sensitive values that were given are not the ones it had")}
	}
	rec.Arguments = values
	return nil
}

// key returns nil if there are keys and none has the id.
func (r *replayer) key(id string) (key, error) {
	if r.keys == nil {
		r.keys, r.keyErr = findKeys(r.Key, r.Files)
	}
	return r.keys[id], r.keyErr
}

func (r *replayer) openArchive() (err error) {
	if r.restorer != nil {
		return nil
	}
	dirs := []string{r.Archive}
	if r.Archive == "" {
		if dirs, err = companions(r.Files, archiveSuffix); err != nil {
			return fmt.Errorf("cannot find the log's archive: %w", err)
		}
	}
	r.restorer, err = archive.NewRestorer(dirs, r.owner, r.in.Engine, r.in.Limits)
	return err
}

// run returns how the call differs from its record.
func (r *replayer) run(ctx context.Context, rec *record, out *Replayed) error {
	entry, err := r.restorer.Restore(ctx, rec.Prompt.Manifest)
	if err != nil {
		return err
	}
	if entry.Prompt.Digest != rec.Prompt.Digest || entry.Prompt.Name != rec.Prompt.Name {
		return fmt.Errorf("the archived prompt is %q with the digest %s, which the record does not name", entry.Prompt.Name, entry.Prompt.Digest)
	}
	lookups := &playback{exchanges: rec.Lookups}
	world := catalog.World{Now: rec.Clock.UTC(), Lookup: lookups.lookup}
	seed, err := hex.DecodeString(rec.Seed)
	if err != nil || len(seed) != len(world.Seed) {
		return errors.New("the record has no valid seed")
	}
	copy(world.Seed[:], seed)
	out.Result, out.Err = entry.Render(ctx, rec.Arguments, world)
	if outcome := model.Outcome(out.Err); outcome != rec.Outcome {
		return errors.Join(fmt.Errorf("it ended as %s and now ends as %s", rec.Outcome, outcome), lookups.check(), out.Err)
	}
	var k key
	if rec.Sensitive != nil {
		k = r.keys[rec.Sensitive.Key]
	}
	if out.Result != nil && resultHash(out.Result, k, rec.ID, nil) != rec.Result.Hash {
		return errors.Join(errors.New("the messages differ from those that were sent"), lookups.check())
	}
	return lookups.check()
}
