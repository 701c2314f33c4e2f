package referee

import (
	"errors"
	"fmt"
)

// ErrMatchOver is what Seat.Next returns once there is nothing more to decide.
var ErrMatchOver = errors.New("the match is over")

// A Refusal says why a move was not accepted. Nothing on the table has changed.
type Refusal struct {
	// Code is a stable word, such as "requirement" or "stale". docs/protocol.md lists them.
	Code string
	// Message is a sentence for a player.
	Message string
	// Requirement names the `require` line that failed, if one did.
	Requirement string
}

func (r *Refusal) Error() string {
	return fmt.Sprintf("the move was refused (%s): %q", r.Code, r.Message)
}

// TooLate reports that the decision is no longer open, as after a timeout. Otherwise it still awaits a legal move.
func (r *Refusal) TooLate() bool {
	return r.Code == "stale" || r.Code == "game_over" || r.Code == "not_your_turn"
}

// A ProofError says that what the server signed or told does not agree with what this seat saw and sent.
type ProofError struct {
	Reason string
}

func (e *ProofError) Error() string { return "the server is not to be trusted: " + e.Reason }

// An AbortError says that a LocalWorld cannot go on, and has no result to score.
type AbortError struct {
	// Reason names the line of a rule that went wrong, or the limit that was passed.
	Reason string
}

func (e *AbortError) Error() string { return "the world was aborted: " + e.Reason }
