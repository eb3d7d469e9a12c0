import FoundationEssentials
import PinlatchTestOpenSSL

/// What a server has seen, and what it shows next.
struct ServerState: Sendable {
    var identity: (given: TestIdentity, credentials: ServingContext.Credentials)?
    var requests: [ReceivedRequest] = []
    var receivedByteCount: Int = 0
    var sentBodyByteCount: Int = 0
    var clientCertificates: [X509Certificate] = []
    var streamResets: [HTTP2ErrorCode] = []
    var handshakes: [TestHandshake] = []
    var handshakeFailures: [String] = []
    var serverNames: [String] = []
    var renegotiations: [RenegotiationOutcome] = []
}

/// One connection of a test server, from its handshake to its end.
struct ServerSession {
    let connection: ServedConnection
    let state: Watched<ServerState>
    var uploads: UploadHandling = .keep
    var handler: TestServer.Handler = { _ in .ok }

    /// Serves plain HTTP if `context` is nil.
    func run(context: ServingContext?) { secure(by: context, then: answerRequests) }

    func converse(_ handler: TestStream.Handler, after preamble: TestStream.Handler?, context: ServingContext?) {
        if let preamble { TestStream(connection.socket, over: connection.socket).serve(by: preamble) }
        secure(by: context) { channel, _ in
            TestStream(channel, over: connection.socket, observe: count).serve(by: handler)
            connection.linger(on: channel, receiving: count)
        }
    }

    private func secure(by context: ServingContext?, then serve: (any ByteChannel, TestHandshake?) -> Void) {
        guard let context, let credentials = state.current.identity?.credentials else {
            return serve(connection.socket, nil)
        }
        do {
            let channel: TLSChannel = try context.channel(over: connection.socket, showing: credentials)
            connection.secure(with: channel)
            serve(channel, try shakeHands(on: channel))
        } catch {
            state.update { $0.handshakeFailures.append(error.description) }
            connection.linger(on: connection.socket)
        }
    }

    private func shakeHands(on channel: TLSChannel) throws(OpenSSLError) -> TestHandshake {
        defer { if let name = channel.serverName { state.update { $0.serverNames.append(name) } } }
        defer { state.update { $0.clientCertificates += channel.clientCertificates } }
        try channel.handshake()
        let handshake = TestHandshake(
            serverName: channel.serverName, version: TLSProtocolVersion(wireValue: channel.version),
            cipherSuite: channel.suite, isResumed: channel.isResumed, clientChain: channel.clientCertificates)
        state.update { $0.handshakes.append(handshake) }
        return handshake
    }

    private func answerRequests(on channel: any ByteChannel, handshake: TestHandshake?) {
        var reader = RequestReader(
            channel: channel, socket: connection.socket, connection: connection.index, handshake: handshake,
            uploads: uploads, observe: count)
        defer { connection.linger(on: channel, receiving: count) }
        if (channel as? TLSChannel)?.isHTTP2 == true {
            var frames = HTTP2Connection(session: self, reader: reader)
            return frames.run()
        }
        do {
            while let request = try reader.next() {
                state.update { $0.requests.append(request) }
                let response: TestResponse = response(to: request)
                guard send(response, to: request, on: channel) else { break }
                if let conversation = response.conversation {
                    return TestStream(channel, over: connection.socket, unread: reader.unread, observe: count)
                        .serve(by: conversation)
                }
                guard request.keepsAlive, !response.closesConnection else { break }
            }
        } catch {
            channel.write(TestResponse.failure(400, error.description))
        }
    }

    func response(to request: ReceivedRequest) -> TestResponse {
        do {
            let response: TestResponse = try handler(request)
            return response.conversation == nil ? response : response.accepting(request)
        } catch {
            return TestResponse(status: 500, text: "\(error)")
        }
    }

    private func send(_ response: TestResponse, to request: ReceivedRequest, on channel: any ByteChannel) -> Bool {
        if response.renegotiates {
            let outcome: RenegotiationOutcome = renegotiate(channel)
            state.update { $0.renegotiations.append(outcome) }
            guard outcome == .accepted || outcome == .unavailable else { return false }
        }
        return ResponseWriter(
            response: response, method: request.method, channel: channel, socket: connection.socket, count: countSent
        ).write()
    }

    private func renegotiate(_ channel: any ByteChannel) -> RenegotiationOutcome {
        guard let channel = channel as? TLSChannel, TLSProtocolVersion(wireValue: channel.version) < .tls13 else {
            return .unavailable
        }
        do { return try channel.renegotiate() ? .accepted : .declined } catch { return .failed }
    }

    func countSent(_ byteCount: Int) {
        state.update { $0.sentBodyByteCount += byteCount }
    }

    @Sendable private func count(_ received: Data) {
        state.update { $0.receivedByteCount += received.count }
    }
}
