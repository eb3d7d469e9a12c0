import FoundationEssentials
import PinlatchSupport
import PinlatchTestOpenSSL

/// The sending half of an HTTP/2 connection, which its streams' threads share. It keeps to the client's flow control.
///
/// `@unchecked Sendable`: `changes` guards the windows and `isEnded`.
final class FrameSender: @unchecked Sendable {
    private let channel: any ByteChannel
    /// Keeps a header block in one piece.
    private let writing: Monitor = .init()
    private let changes: Monitor = .init()
    /// By open stream. 0 is the connection.
    private var windows: [Int: Int] = [0: 65_535]
    private var initialWindow: Int = 65_535
    private var isEnded: Bool = false

    init(channel: any ByteChannel) {
        self.channel = channel
    }

    @discardableResult
    func send(_ frames: [Frame]) -> Bool { send(frames.reduce(into: Data()) { $0 += $1.encoded }) }

    @discardableResult
    func send(_ bytes: Data) -> Bool { writing.withLock { channel.write(bytes) } }

    /// Lets no other thread send in the meantime.
    func exclusively(_ body: (_ send: ([Frame]) -> Bool) -> Void) {
        writing.withLock { body { channel.write($0.reduce(into: Data()) { $0 += $1.encoded }) } }
    }

    /// Blocks while a window is shut. False if the stream or the connection has ended.
    func sendData(_ data: Data, on stream: Int, count: (Int) -> Void) -> Bool {
        var rest: Data = data
        while !rest.isEmpty {
            guard let size = reserve(min(rest.count, Frame.payloadLimit), on: stream),
                send([Frame(kind: .data, stream: stream, payload: rest.prefix(size))])
            else { return false }
            count(size)
            rest = rest.dropFirst(size)
        }
        return true
    }

    func open(_ stream: Int) { change { windows[stream] = initialWindow } }
    func close(_ stream: Int) { change { windows[stream] = nil } }
    func isOpen(_ stream: Int) -> Bool { changes.withLock { windows[stream] != nil } }
    func widen(_ stream: Int, by increment: Int) { change { windows[stream]? += increment } }

    /// Moves the open streams' windows too (RFC 9113 §6.9.2).
    func setInitialWindow(_ size: Int) {
        change {
            for stream in windows.keys where stream != 0 { windows[stream]? += size - initialWindow }
            initialWindow = size
        }
    }

    /// Called when nothing more will be read, so no window will open.
    func end() { change { isEnded = true } }

    func waitForEnd(until deadline: Date) {
        changes.withLock { while !isEnded, changes.wait(until: deadline) {} }
    }

    private func reserve(_ wanted: Int, on stream: Int) -> Int? {
        changes.withLock {
            while !isEnded, let own = windows[stream], let shared = windows[0] {
                let size: Int = min(wanted, own, shared)
                if size > 0 {
                    windows[stream] = own - size
                    windows[0] = shared - size
                    return size
                }
                changes.wait()
            }
            return nil
        }
    }

    private func change(_ body: () -> Void) {
        changes.withLock {
            body()
            changes.broadcast()
        }
    }
}
