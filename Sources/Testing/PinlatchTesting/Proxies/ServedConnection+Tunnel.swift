import Dispatch
import FoundationEssentials
import PinlatchSupport
import PinlatchTestOpenSSL

extension ServedConnection {
    /// Reads a proxy's first request. Anything but a good CONNECT is answered with an error, and gives nil.
    func readConnect(on channel: any ByteChannel, recording record: (ReceivedRequest) -> Void) -> TunnelTarget? {
        var reader = RequestReader(channel: channel, socket: socket, connection: index)
        do {
            guard let request = try reader.next() else { return nil }
            record(request)
            if request.method != "CONNECT" {
                refuse(405, "this proxy takes only CONNECT", on: channel)
            } else if !reader.unread.isEmpty {
                refuse(400, "wait for the reply to CONNECT before sending more", on: channel)
            } else if let target = TunnelTarget(request.target) {
                return target
            } else {
                refuse(400, "CONNECT takes HOST:PORT", on: channel)
            }
        } catch {
            refuse(400, error.description, on: channel)
        }
        return nil
    }

    func confirmTunnel(on channel: any ByteChannel, headers: [(name: String, value: String)] = []) {
        let fields: String = headers.map { "\($0.name): \($0.value)\r\n" }.joined()
        channel.write(Data("HTTP/1.1 200 Connection established\r\n\(fields)\r\n".utf8))
    }

    func refuse(_ status: Int, _ reason: String, on channel: any ByteChannel) {
        channel.write(TestResponse.failure(status, reason))
        linger(on: channel)
    }

    /// Copies bytes both ways, a thread each, until both have ended. Observers see bytes before the other side does.
    func relay(
        _ client: any ByteChannel, _ server: any ByteChannel, fromClient: @escaping @Sendable (Data) -> Void = { _ in },
        fromServer: (Data) -> Void = { _ in }
    ) {
        let clientIsDone = DispatchSemaphore(value: 0)
        startThread {
            Self.copy(from: client, to: server, observing: fromClient)
            clientIsDone.signal()
        }
        Self.copy(from: server, to: client, observing: fromServer)
        // A client that keeps its half open is given a moment, as in `linger`.
        if clientIsDone.wait(timeout: .now() + 1) == .timedOut {
            close()
            clientIsDone.wait()
        }
    }

    private static func copy(from source: any ByteChannel, to sink: any ByteChannel, observing: (Data) -> Void) {
        while let data = source.read() {
            observing(data)
            guard sink.write(data) else { break }
        }
        sink.finishWriting()
    }
}
