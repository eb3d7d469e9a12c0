import Foundation
import PinlatchTestSupport
import PinlatchTrust
import Testing

/// Against securesystemslib, the DSSE implementation of in-toto and TUF.
@Suite(.enabled("securesystemslib is installed") { await OutsideDSSE.isUsable() })
struct OutsideEnvelopeTests {
    @Test func itVerifiesOurEnvelope() async throws {
        let bench = try UpdateBench()
        let update: Data = try bench.key.sign(plist: bench.plist())
        #expect(try await OutsideDSSE.verify(update, by: bench.key.publicKey).output == "5\n")
        let refused: Program.Outcome = try await OutsideDSSE.verify(update, by: UpdateSigningKey().publicKey)
        #expect(refused.errors.contains("VerificationError"))
    }

    @Test func weVerifyItsEnvelope() async throws {
        let bench = try UpdateBench()
        let file: URL = bench.folder.url.appending(path: "update.key")
        try bench.key.write(to: file)
        let ours: String = "application/vnd.pinlatch.policy+plist"
        let update: Data = try await OutsideDSSE.sign(bench.plist(), as: ours, with: file)
        #expect(try bench.bundled.applying(update: update, over: 0).serial == 5)

        var relabelled = try await EnvelopeFields(
            OutsideDSSE.sign(bench.plist(), as: "text/plain", with: file))
        relabelled.payloadType = ours
        bench.expectRejection(.badSignature, of: try relabelled.json())
    }
}

private enum OutsideDSSE {
    private static let python: Program = .at(Locations.package.appending(path: ".build/venv/bin/python"))
    private static let imports: String = """
        import base64, json, plistlib, sys
        from cryptography.hazmat.primitives.serialization import load_der_public_key, load_pem_private_key
        from securesystemslib.dsse import Envelope
        from securesystemslib.signer import CryptoSigner, SSlibKey

        """

    static func isUsable() async -> Bool {
        if Locations.isCI { return true }
        return (try? await python.output(["-c", imports])) != nil
    }

    /// Prints the payload's serial, as Python's own reader of property lists finds it.
    static func verify(_ update: Data, by key: UpdatePublicKey) async throws -> Program.Outcome {
        let script: String = """
            envelope = Envelope.from_dict(json.load(sys.stdin))
            key = load_der_public_key(base64.b64decode(sys.argv[1]))
            envelope.verify([SSlibKey.from_crypto(key, keyid=next(iter(envelope.signatures)))], 1)
            print(plistlib.loads(envelope.payload)["Pinlatch"]["Serial"])
            """
        return try await python.run(["-c", imports + script, key.description], input: update)
    }

    static func sign(_ payload: Data, as type: String, with key: URL) async throws -> Data {
        let script: String = """
            envelope = Envelope(sys.stdin.buffer.read(), sys.argv[1], {})
            envelope.sign(CryptoSigner(load_pem_private_key(open(sys.argv[2], "rb").read(), None)))
            print(json.dumps(envelope.to_dict()))
            """
        return try await python.output(["-c", imports + script, type, key.path], input: payload)
    }
}
