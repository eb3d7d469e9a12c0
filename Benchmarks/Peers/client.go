// Go's side of the benchmark: net/http or crypto/tls with a pin.
// Arguments: h1|h2|download|receive|send URL PIN TASKS EACH SIZE WARM.
package main

import (
	"crypto/sha256"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

func number(index int) int {
	value, err := strconv.Atoi(os.Args[index])
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func checkPin(state tls.ConnectionState) error {
	for _, chain := range state.VerifiedChains {
		for _, certificate := range chain {
			hash := sha256.Sum256(certificate.RawSubjectPublicKeyInfo)
			if base64.StdEncoding.EncodeToString(hash[:]) == os.Args[3] {
				return nil
			}
		}
	}
	return errors.New("no pin matches")
}

func get(client *http.Client, size int) {
	response, err := client.Get(os.Args[2])
	if err != nil {
		log.Fatal(err)
	}
	defer response.Body.Close()
	var count int64
	if os.Args[1] == "download" {
		count, err = io.Copy(io.Discard, response.Body)
	} else {
		var body []byte
		body, err = io.ReadAll(response.Body)
		count = int64(len(body))
	}
	if err != nil || response.StatusCode != 200 || count != int64(size) {
		log.Fatal(response.Status, count, err)
	}
}

// Moves SIZE bytes from or to streams.go.
func stream(settings *tls.Config, size int) {
	connection, err := tls.Dial("tcp", strings.Split(os.Args[2], "/")[2], settings)
	if err != nil {
		log.Fatal(err)
	}
	count := 0
	buffer := make([]byte, 256<<10)
	if os.Args[1] == "receive" {
		for _, err = connection.Write([]byte("R")); err == nil; {
			var more int
			more, err = connection.Read(buffer)
			count += more
		}
	} else {
		connection.Write([]byte("W"))
		for range size / len(buffer) {
			connection.Write(buffer)
		}
		connection.CloseWrite()
		fmt.Fscan(connection, &count)
	}
	if count != size {
		log.Fatal(count, err)
	}
}

func run(client *http.Client, tasks, each, size int) {
	var group sync.WaitGroup
	for range tasks {
		group.Go(func() {
			for range each {
				get(client, size)
			}
		})
	}
	group.Wait()
}

// The time that all threads have run, in the kernel too.
func cpuTime() time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		log.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func main() {
	tasks, each, size := number(4), number(5), number(6)
	settings := &tls.Config{VerifyConnection: checkPin, CurvePreferences: []tls.CurveID{tls.X25519}}
	client := &http.Client{Transport: &http.Transport{
		TLSClientConfig:     settings,
		ForceAttemptHTTP2:   os.Args[1] == "h2",
		MaxConnsPerHost:     64,
		MaxIdleConnsPerHost: 64,
	}}
	run(client, number(7), 1, size)
	cpu := cpuTime()
	start := time.Now()
	if os.Args[1] == "receive" || os.Args[1] == "send" {
		stream(settings, size)
	} else {
		run(client, tasks, each, size)
	}
	fmt.Println(time.Since(start).Seconds(), (cpuTime() - cpu).Seconds())
}
