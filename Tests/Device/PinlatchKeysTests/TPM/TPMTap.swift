#if TPM
    import Foundation
    import PinlatchSupport
    import PinlatchTestSupport
    import PinlatchTesting

    /// Stands on the bus to a test's own TPM. It records what passes, and can delay or change a reply.
    final class TPMTap: Sendable {
        /// `TPM_CC` (TPM 2.0 Part 2 §6.5.2).
        enum Command: UInt16 {
            case createPrimary = 0x131
            case agree = 0x154
            case sign = 0x15d
            case loadContext = 0x161
            case readPublic = 0x173
            case capability = 0x17a
            case startSession = 0x176
        }

        struct Exchange: Sendable {
            let request: Data
            var reply: Data

            var command: Command? { Command(rawValue: UInt16(request[8]) << 8 | UInt16(request[9])) }
            var succeeded: Bool { reply.count >= 10 && reply[6..<10].allSatisfy { $0 == 0 } }
        }

        let tcti: String
        private let folder: ScratchFolder
        private let listener: Int32
        private let record: Locked<[Exchange]> = .init([])
        private let hook: Locked<(@Sendable (inout Exchange) -> Void)?> = .init(nil)

        init(before tpm: SoftwareTPM) throws {
            folder = try ScratchFolder()
            let (path, target): (String, String) = (folder.url.path + "/tap", tpm.socket.path)
            tcti = "swtpm:path=\(path)"
            try FileManager.default.createSymbolicLink(atPath: path + ".ctrl", withDestinationPath: target + ".ctrl")
            guard let listener = Self.socket(at: path, { bind($0, $1, $2) }), listen(listener, 16) == 0 else {
                throw TestKitError("can't listen at \(path)")
            }
            self.listener = listener
            Thread.detachNewThread { [record, hook] in
                defer { close(listener) }
                while true {
                    let client: Int32 = accept(listener, nil, nil)
                    guard client >= 0 else { if errno == EINTR { continue } else { return } }
                    // A child that another test starts may keep a copy of the descriptor.
                    defer {
                        shutdown(client, Int32(SHUT_RDWR))
                        close(client)
                    }
                    guard let request = Self.message(from: client), let reply = Self.ask(target, request) else {
                        continue
                    }
                    var exchange = Exchange(request: request, reply: reply)
                    hook.current?(&exchange)
                    record.withLock { $0.append(exchange) }
                    send(client, [UInt8](exchange.reply), exchange.reply.count, Int32(MSG_NOSIGNAL))
                }
            }
        }

        deinit { shutdown(listener, Int32(SHUT_RDWR)) }

        var exchanges: [Exchange] { record.current }

        func count(of command: Command) -> Int { exchanges.count { $0.command == command && $0.succeeded } }

        func saw(_ bytes: Data) -> Bool { exchanges.contains { ($0.request + $0.reply).range(of: bytes) != nil } }

        /// Runs `change` on the next successful reply to `command`, before the client has it.
        func onNext(_ command: Command, _ change: @escaping @Sendable (inout Data) -> Void) {
            hook.withLock { [hook] in
                $0 = { exchange in
                    guard exchange.command == command, exchange.succeeded else { return }
                    hook.withLock { $0 = nil }
                    change(&exchange.reply)
                }
            }
        }

        /// Runs `start`, and `meanwhile` while the TPM seems busy with the signature that `start` asked for.
        ///
        /// It gives up after 30 seconds, so that a `meanwhile` that waits for the TPM fails the test and doesn't hang it.
        func holdingSignature(of start: @escaping @Sendable () async throws -> Void, meanwhile: () async throws -> Void)
            async throws
        {
            let (held, event): (AsyncStream<Void>, AsyncStream<Void>.Continuation) = AsyncStream.makeStream()
            let release = DispatchSemaphore(value: 0)
            let wasReleased = Locked<Bool>(false)
            onNext(.sign) { _ in
                event.finish()
                let isInTime: Bool = release.wait(timeout: .now() + 30) == .success
                wasReleased.withLock { $0 = isInTime }
            }
            let task = Task<Void, any Error> {
                defer { event.finish() }
                try await start()
            }
            for await _ in held {}
            do {
                defer { release.signal() }
                try await meanwhile()
            }
            try await task.value
            guard wasReleased.current else {
                throw TestKitError("no signature was held, or the other work waited for it")
            }
        }

        private static func ask(_ path: String, _ request: Data) -> Data? {
            guard let server = socket(at: path, { connect($0, $1, $2) }) else { return nil }
            defer { close(server) }
            send(server, [UInt8](request), request.count, Int32(MSG_NOSIGNAL))
            return message(from: server)
        }

        /// A command or a reply. Its header of ten bytes holds its whole size.
        private static func message(from descriptor: Int32) -> Data? {
            var message = Data()
            var buffer = [UInt8](repeating: 0, count: 4096)
            while message.count < 10 || message.count < Int(message[4]) << 8 | Int(message[5]) {
                let count: Int = recv(descriptor, &buffer, 4096, 0)
                guard count > 0 else { return nil }
                message += buffer[..<count]
            }
            return message
        }

        private static func socket(at path: String, _ attach: (Int32, UnsafePointer<sockaddr>, socklen_t) -> Int32)
            -> Int32?
        {
            var address = sockaddr_un()
            address.sun_family = sa_family_t(AF_UNIX)
            withUnsafeMutableBytes(of: &address.sun_path) { $0.copyBytes(from: path.utf8.prefix($0.count - 1)) }
            let descriptor: Int32 = Glibc.socket(AF_UNIX, Int32(SOCK_STREAM.rawValue | SOCK_CLOEXEC.rawValue), 0)
            let status: Int32 = withUnsafePointer(to: address) {
                $0.withMemoryRebound(to: sockaddr.self, capacity: 1) {
                    attach(descriptor, $0, socklen_t(MemoryLayout<sockaddr_un>.size))
                }
            }
            if status != 0 { close(descriptor) }
            return status == 0 ? descriptor : nil
        }
    }
#endif
