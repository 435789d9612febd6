package auth

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/codemode-lambda/codemode/shared/access"
	"github.com/codemode-lambda/codemode/shared/dynamo"
)

// MaxAPISecretBytes is the longest header that common servers take.
const MaxAPISecretBytes = 8 << 10

func checkAPISecret(secret string) error {
	switch {
	case len(secret) > MaxAPISecretBytes:
		return fmt.Errorf("the API secret is longer than %d bytes", MaxAPISecretBytes)
	case strings.ContainsRune(secret, utf8.RuneError) || strings.ContainsFunc(secret, isControl):
		return errors.New("the API secret must be one line of text")
	}
	return nil
}

// sealer is AES-256-GCM under a key derived from an API key. The table holds only the API key's
// plain hash, from which this key cannot be had.
func sealer(apiKey string) (cipher.AEAD, error) {
	key, err := hkdf.Key(sha256.New, []byte(apiKey), nil, "codemode api secret", 32)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

// seal encrypts a key's own secret for the table. No secret gives "".
func seal(secret access.Secret, apiKey string) (string, error) {
	aead, err := sealer(apiKey)
	if err != nil || secret.Reveal() == "" {
		return "", err
	}
	return base64.StdEncoding.EncodeToString(aead.Seal(nil, nil, []byte(secret.Reveal()), nil)), nil
}

func unseal(sealed, apiKey string) (access.Secret, error) {
	aead, err := sealer(apiKey)
	if err != nil {
		return access.Secret{}, err
	}
	data, err := base64.StdEncoding.DecodeString(sealed)
	if err == nil {
		data, err = aead.Open(nil, nil, data, nil)
	}
	if err != nil {
		return access.Secret{}, err
	}
	return access.NewSecret(string(data)), nil
}

// sealSecrets returns the item attributes that hold a key's own secrets.
func sealSecrets(key Key, apiKey string) (dynamo.Item, error) {
	attributes, named := dynamo.Item{}, dynamo.Item{}
	var problems []error
	encode := func(secret access.Secret) types.AttributeValue {
		sealed, err := seal(secret, apiKey)
		problems = append(problems, err, checkAPISecret(secret.Reveal()))
		return dynamo.String(sealed)
	}
	if key.HasAPISecret {
		attributes[sealedSecret] = encode(key.APISecret)
	}
	for name, secret := range key.NamedAPISecrets {
		named[name] = encode(secret)
		attributes[sealedNamedSecrets] = &types.AttributeValueMemberM{Value: named}
	}
	if len(attributes) > 1 {
		problems = append(problems, errors.New("a key has either one API secret without a name, or one for each named API"))
	}
	return attributes, errors.Join(problems...)
}

// unsealSecrets sets the secrets of a key that was decoded from item.
func unsealSecrets(key *Key, item dynamo.Item, apiKey string) (err error) {
	if key.HasAPISecret {
		if key.APISecret, err = unseal(dynamo.GetString(item[sealedSecret]), apiKey); err != nil {
			return fmt.Errorf("%s: %w", sealedSecret, err)
		}
	}
	if named, ok := item[sealedNamedSecrets].(*types.AttributeValueMemberM); ok {
		key.NamedAPISecrets = map[string]access.Secret{}
		for name, sealed := range named.Value {
			if key.NamedAPISecrets[name], err = unseal(dynamo.GetString(sealed), apiKey); err != nil {
				return fmt.Errorf("%s.%s: %w", sealedNamedSecrets, name, err)
			}
		}
	}
	return nil
}
