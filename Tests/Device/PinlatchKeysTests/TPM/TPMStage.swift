#if TPM
    import Foundation
    import PinlatchKeys
    import PinlatchTestSupport
    import Testing

    /// A new TPM behind a tap, a folder, and the other programs that use the TPM.
    struct TPMStage: Sendable {
        let tpm: SoftwareTPM
        let tap: TPMTap
        let folder: ScratchFolder
        let device: TPMDevice

        static var isUsable: Bool {
            SoftwareTPM.isUsable && Program.openssl.isUsable && Program.named("tpm2_getcap").isUsable
        }

        init() async throws {
            tpm = try await SoftwareTPM()
            tap = try TPMTap(before: tpm)
            folder = try ScratchFolder()
            device = TPMDevice(tcti: tap.tcti)
        }

        func generate(pin: String? = nil) async throws -> DeviceKey {
            try await .generate(in: .tpm(device), pin: pin.map { SecretBytes($0) })
        }

        func load(_ pem: some ContiguousBytes, pin: String? = nil) async throws -> DeviceKey {
            try await DeviceKey(pemRepresentation: SecretBytes(pem), in: .tpm(device), pin: pin.map { SecretBytes($0) })
        }

        /// Runs one of tpm2-tools in the folder. The arguments are split at spaces.
        @discardableResult
        func tool(_ name: String, _ arguments: String) async throws -> Data {
            try await Program.named("tpm2_" + name).output(
                ["--tcti", tap.tcti] + arguments.components(separatedBy: " "), in: folder.url)
        }

        /// Runs a command of OpenSSL's in the folder, with its tpm2 provider.
        @discardableResult
        func provider(_ command: String, _ arguments: String) async throws -> Data {
            try await Program.openssl.output(
                [command, "-provider", "tpm2", "-provider", "default"] + arguments.components(separatedBy: " "),
                environment: ["TPM2OPENSSL_TCTI": tap.tcti], in: folder.url)
        }

        /// The objects and sessions that are loaded.
        func handles() async throws -> String {
            try await String(
                decoding: tool("getcap", "handles-transient") + tool("getcap", "handles-loaded-session"), as: UTF8.self)
        }

        static func expectSigns(_ key: DeviceKey, at place: SourceLocation = #_sourceLocation) async throws {
            let message = Data(UUID().uuidString.utf8)
            let signature: Data = try await key.signature(for: message)
            #expect(key.publicKey.isValidSignature(signature, for: message), sourceLocation: place)
        }

        static func expectRefusal(
            _ code: KeyError.Code, saying text: String = "", at place: SourceLocation = #_sourceLocation,
            of body: () async throws -> Any
        ) async {
            do {
                _ = try await body()
                Issue.record("expected \(code), but it succeeded", sourceLocation: place)
            } catch {
                let isExpected: Bool = (error as? KeyError)?.code == code && (text.isEmpty || "\(error)".contains(text))
                #expect(isExpected, "expected \(code) \(text), but \(error)", sourceLocation: place)
            }
        }
    }
#endif
