import FoundationEssentials
import PinlatchTestOpenSSL

/// Writes one reply in HTTP/1.1.
struct ResponseWriter {
    let response: TestResponse
    let method: String
    let channel: any ByteChannel
    let socket: StreamSocket
    /// Told the size of each part of the body that was written.
    let count: (Int) -> Void

    /// Whether the connection can take another request.
    func write() -> Bool {
        guard let cut = response.cut else {
            return (response.hasEndlessHeaders ? writeEndlessHeaders() : writeMessage()) && response.framing != .close
        }
        _ = cut.offset == nil ? passGate() : writeMessage()
        socket.interrupt(by: cut.interruption)
        return false
    }

    private func writeMessage() -> Bool {
        let head: Data = response.rawBytes ?? response.head
        let total: Int = response.sentCount(for: method)
        let pause: Int = response.bodyBytesBeforeHold ?? total
        if pause < 0 {
            let split: Int = head.count + pause
            guard channel.write(head.prefix(split)), passGate(), channel.write(head.dropFirst(split)) else {
                return false
            }
        } else {
            guard channel.write(head), writeBody(0..<min(pause, total)), passGate() else { return false }
        }
        guard writeBody(min(max(pause, 0), total)..<total) else { return false }
        let needsLastChunk: Bool = response.framing == .chunks && response.hasBody(for: method) && response.cut == nil
        return !needsLastChunk || channel.write(Data("0\r\n\r\n".utf8))
    }

    private func writeBody(_ range: Range<Int>) -> Bool {
        response.sendBody(range) { part in
            let framed: Data =
                response.framing == .chunks
                ? Data("\(String(part.count, radix: 16))\r\n".utf8) + part + Data("\r\n".utf8) : part
            guard channel.write(framed) else { return false }
            count(part.count)
            return true
        }
    }

    private func writeEndlessHeaders() -> Bool {
        let line = Data("\(TestResponse.filler.name): \(TestResponse.filler.value)\r\n".utf8)
        channel.write(Data("HTTP/1.1 200 OK\r\n".utf8))
        for _ in 0..<TestResponse.fillerCount where !channel.write(line) { break }
        return false
    }

    private func passGate() -> Bool { response.hold.map { socket.wait(for: $0.gate.latch) } ?? true }
}

extension StreamSocket {
    /// Does what differs from the orderly close that follows.
    func interrupt(by interruption: Interruption) {
        if interruption == .drop { finishWriting() }
        if interruption == .reset { reset() }
    }
}
