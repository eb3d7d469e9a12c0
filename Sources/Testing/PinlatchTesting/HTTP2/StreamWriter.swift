import FoundationEssentials
import PinlatchSupport
import PinlatchTestOpenSSL

/// Writes one reply in HTTP/2.
struct StreamWriter {
    let response: TestResponse
    let method: String
    let stream: Int
    let session: ServerSession
    let sender: FrameSender
    let channel: any ByteChannel

    func write() {
        defer { sender.close(stream) }
        if response.hasEndlessHeaders { return writeEndlessHeaders() }
        if let bytes = response.rawBytes {
            if passGate() { sender.send(bytes) }
        } else if let cut = response.cut {
            if cut.offset == nil ? passGate() : writeMessage() { interrupt(by: cut.interruption) }
            return
        } else {
            guard writeMessage() else { return }
        }
        if response.closesConnection { closeConnection() }
    }

    private func writeMessage() -> Bool {
        let total: Int = response.sentCount(for: method)
        let pause: Int = response.bodyBytesBeforeHold ?? total
        guard pause >= 0 || passGate(), sender.isOpen(stream) else { return false }
        if response.announcesGoAway { sender.send([.goAway(lastStream: stream, code: .noError)]) }
        let fields: [(name: String, value: String)] = [(":status", "\(response.status)")] + response.fields
        let split: Int = min(max(pause, 0), total)
        return sender.send(Frame.headers(fields, stream: stream, flags: .endsHeaders)) && writeBody(0..<split)
            && passGate() && writeBody(split..<total) && sender.isOpen(stream)
            && (response.cut != nil || sender.send([Frame(kind: .data, flags: .endsStream, stream: stream)]))
    }

    private func writeBody(_ range: Range<Int>) -> Bool {
        response.sendBody(range) { sender.sendData($0, on: stream, count: session.countSent) }
    }

    private func writeEndlessHeaders() {
        let more = Frame(kind: .continuation, stream: stream, payload: Frame.headerBlock([TestResponse.filler]))
        sender.exclusively { send in
            _ = send(Frame.headers([(":status", "200")], stream: stream, flags: []))
            for _ in 0..<TestResponse.fillerCount where !send([more]) { break }
        }
        closeConnection()
    }

    private func interrupt(by interruption: Interruption) {
        switch interruption.kind {
        case .resetStream(let code):
            sender.send([Frame(kind: .resetStream, stream: stream, payload: Data(bigEndian: Int(code.rawValue)))])
            return
        case .goAway(let isProcessed, let code):
            sender.send([.goAway(lastStream: isProcessed ? stream : max(stream - 2, 0), code: code)])
        case .close, .drop, .reset:
            session.connection.socket.interrupt(by: interruption)
        }
        closeConnection()
    }

    /// Gives the client a moment to close first, for the reason that `linger` gives.
    private func closeConnection() {
        channel.finishWriting()
        sender.waitForEnd(until: Date(timeIntervalSinceNow: 1))
        session.connection.close()
    }

    private func passGate() -> Bool { response.hold.map { session.connection.socket.wait(for: $0.gate.latch) } ?? true }
}
