// The oracle reads one JSON object per line, and prints what the Go library makes of each.
package main

import (
	"bufio"
	"encoding/json"
	"log"
	"os"

	"github.com/fluxcd/cli-utils/pkg/kstatus/status"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

type verdict struct {
	Status status.Status `json:"status"`
	// Branch tells apart the ways of coming to one status.
	Branch string `json:"branch"`
}

func judge(line []byte) (result verdict) {
	defer func() {
		if recover() != nil {
			result = verdict{status.UnknownStatus, "panic"}
		}
	}()
	var object unstructured.Unstructured
	if err := object.UnmarshalJSON(line); err != nil {
		return verdict{status.UnknownStatus, "undecodable"}
	}
	computed, err := status.Compute(&object)
	if err != nil {
		return verdict{status.UnknownStatus, "error"}
	}
	branch := computed.Message
	for _, condition := range computed.Conditions {
		branch += " " + condition.Reason
	}
	return verdict{computed.Status, branch}
}

func main() {
	lines, out := bufio.NewScanner(os.Stdin), json.NewEncoder(os.Stdout)
	for lines.Scan() {
		if err := out.Encode(judge(lines.Bytes())); err != nil {
			log.Fatal(err)
		}
	}
	if err := lines.Err(); err != nil {
		log.Fatal(err)
	}
}
