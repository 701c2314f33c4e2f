package referee

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"
	"time"
)

// Config says where to play. Only Addresses and Token are required.
type Config struct {
	// Addresses are HOST:PORT of servers that share the match. After a failure the next one is tried.
	Addresses []string
	// Token is the seat's token.
	Token string
	// TLS is nil for plain text. An empty tls.Config trusts the system's roots.
	TLS *tls.Config
	// ServerKey, in hex, is the key that must have signed the commitment, or several with commas.
	// If empty, any key is taken.
	ServerKey string
	// ReceiptFile is where the final receipt is written, if anywhere.
	ReceiptFile string
	// OnReceipt, if set, is given the final receipt before that is checked.
	OnReceipt func(receipt string) error
	// Entropy is the seat's share of the seed: 32 bytes. If nil, it is made at random and kept in a file,
	// so that a new process can finish what an earlier one began.
	Entropy []byte
	// Seed fixes Turn.Rand, the bot's own dice. It has nothing to do with the match's seed.
	Seed *uint64
	// Patience is how long to go on retrying without success. The default is two minutes.
	Patience time.Duration
}

// ConfigFromEnv reads the variables that `referee play` and `referee tournament` give to a bot command:
// REFEREE_ADDRESS, REFEREE_TOKEN, REFEREE_TLS_ROOTS, REFEREE_RECEIPT and REFEREE_BOT_SEED.
func ConfigFromEnv() (Config, error) {
	config := Config{
		Token:       strings.TrimSpace(os.Getenv("REFEREE_TOKEN")),
		ReceiptFile: os.Getenv("REFEREE_RECEIPT"),
	}
	for address := range strings.SplitSeq(os.Getenv("REFEREE_ADDRESS"), ",") {
		if address = strings.TrimSpace(address); address != "" {
			config.Addresses = append(config.Addresses, address)
		}
	}
	if len(config.Addresses) == 0 {
		return Config{}, errors.New("set REFEREE_ADDRESS to the server's HOST:PORT")
	}
	if config.Token == "" {
		return Config{}, errors.New("set REFEREE_TOKEN to your token")
	}
	if text := strings.TrimSpace(os.Getenv("REFEREE_BOT_SEED")); text != "" {
		seed, err := strconv.ParseUint(text, 10, 64)
		if err != nil {
			return Config{}, fmt.Errorf("REFEREE_BOT_SEED must be a whole number, not %q", text)
		}
		config.Seed = &seed
	}
	var err error
	if config.TLS, err = trusting(os.Getenv("REFEREE_TLS_ROOTS")); err != nil {
		return Config{}, fmt.Errorf("REFEREE_TLS_ROOTS: %w", err)
	}
	return config, nil
}

func trusting(roots string) (*tls.Config, error) {
	switch roots {
	case "":
		return nil, nil
	case "system":
		return &tls.Config{}, nil
	}
	pem, err := os.ReadFile(roots)
	if err != nil {
		return nil, err
	}
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM([]byte(strings.TrimPrefix(string(pem), "\ufeff"))) {
		return nil, fmt.Errorf("%s holds no PEM certificate", roots)
	}
	return &tls.Config{RootCAs: pool}, nil
}

func (c Config) check() error {
	if len(c.Addresses) == 0 || c.Token == "" {
		return errors.New("a seat needs an address and a token")
	}
	for _, address := range c.Addresses {
		_, port, _ := net.SplitHostPort(address)
		if _, err := strconv.ParseUint(port, 10, 16); err != nil {
			return fmt.Errorf("the address %q is not HOST:PORT", address)
		}
	}
	if c.Entropy != nil && len(c.Entropy) != entropySize {
		return fmt.Errorf("the entropy must be %d bytes, not %d", entropySize, len(c.Entropy))
	}
	return nil
}
