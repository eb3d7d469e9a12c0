// The server for the work on streams. Arguments: PORT SIZE, in a folder with chain.pem and leaf.key.
// A client's first byte says what it wants: R to read SIZE bytes, W to write, and the G of GET for an idle WebSocket.
package main

import (
	"bufio"
	"crypto/sha1"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"strconv"
)

func answerPings(connection net.Conn, reader *bufio.Reader) {
	request, err := http.ReadRequest(reader)
	if err != nil {
		return
	}
	hash := sha1.Sum([]byte(request.Header.Get("Sec-WebSocket-Key") + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"))
	fmt.Fprintf(connection, "HTTP/1.1 101 OK\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Accept: %s\r\n\r\n",
		base64.StdEncoding.EncodeToString(hash[:]))
	for head := make([]byte, 6); ; {
		if _, err := io.ReadFull(reader, head); err != nil || head[0] != 0x89 {
			return
		}
		payload := make([]byte, head[1]&0x7f)
		io.ReadFull(reader, payload)
		for index := range payload {
			payload[index] ^= head[2+index%4]
		}
		connection.Write(append([]byte{0x8a, byte(len(payload))}, payload...))
	}
}

func serve(connection net.Conn, size int) {
	defer connection.Close()
	reader := bufio.NewReader(connection)
	order, _ := reader.Peek(1)
	switch string(order) {
	case "R":
		chunk := make([]byte, 256<<10)
		for range size / len(chunk) {
			connection.Write(chunk)
		}
	case "W":
		count := 0
		for buffer := make([]byte, 64<<10); ; {
			more, err := reader.Read(buffer)
			if count += more; err != nil {
				break
			}
		}
		fmt.Fprint(connection, count-1)
	case "G":
		answerPings(connection, reader)
	}
}

func main() {
	size, _ := strconv.Atoi(os.Args[2])
	identity, err := tls.LoadX509KeyPair("chain.pem", "leaf.key")
	if err != nil {
		log.Fatal(err)
	}
	listener, err := tls.Listen("tcp", "127.0.0.1:"+os.Args[1], &tls.Config{Certificates: []tls.Certificate{identity}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("ready")
	for {
		connection, err := listener.Accept()
		if err != nil {
			log.Fatal(err)
		}
		go serve(connection, size)
	}
}
