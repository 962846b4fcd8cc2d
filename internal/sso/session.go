package sso

import (
	"time"

	"doks-auth/internal/clierror"
)

// Session is the last login at an issuer, shared by all clusters that trust it. It is the session file format.
type Session struct {
	IDToken      string    `json:"id_token"`
	RefreshToken string    `json:"refresh_token,omitzero"`
	GrantedAt    time.Time `json:"granted_at"`
	Expiry       time.Time `json:"expiry"`

	// Failure is the error of the last login, if that failed.
	Failure  *clierror.Error `json:"failure,omitzero"`
	FailedAt time.Time       `json:"failed_at,omitzero"`
	// RepeatedAt is when Failure was last returned to a caller.
	RepeatedAt time.Time `json:"repeated_at,omitzero"`
}

// NewSession returns the session of tokens that were granted at the given time.
func NewSession(tokens Tokens, grantedAt time.Time) Session {
	return Session{
		IDToken: tokens.IDToken, RefreshToken: tokens.RefreshToken, GrantedAt: grantedAt, Expiry: tokens.Expiry,
	}
}
