package host_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"

	"github.com/promptcell/promptcell/host"
)

func Example() {
	host.Init() // first in main
	h, err := host.New(host.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer h.Close()

	ctx := context.Background()
	acme, _ := h.AddTenant("acme", host.TenantOptions{})
	report, err := acme.LoadFiles(ctx, map[string][]byte{"explain.md": []byte("Explain $ARGUMENTS briefly.")})
	fmt.Println(errors.Join(err, report.Err()))

	result, _ := acme.Render(ctx, host.Request{Name: "explain", Arguments: map[string]string{"input": "tides"}})
	fmt.Println(result.Messages[0].Content.Text)
	_, err = acme.Render(ctx, host.Request{Name: "explian"})
	fmt.Println(errors.Is(err, host.ErrUnknownPrompt), err)
	// Output:
	// <nil>
	// Explain tides briefly.
	// true unknown prompt "explian" (did you mean "explain"?)
}

func ExampleHost_Handler() {
	h, err := host.New(host.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer h.Close()

	users := map[string]host.Caller{"Bearer a-long-secret": {Tenant: "acme", User: "ci"}}
	http.Handle("/", h.Handler(host.ServeOptions{
		Authenticate: func(r *http.Request) (host.Caller, error) {
			if caller, known := users[r.Header.Get("Authorization")]; known {
				return caller, nil
			}
			return host.Caller{}, errors.New("unknown token")
		},
	}))
}
