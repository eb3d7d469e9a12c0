import FoundationEssentials
import PinlatchDeviceOpenSSL
import PinlatchSupport

extension EnrolmentChallenge {
    /// TPM2_MakeCredential (TPM 2.0 Part 1, "Credential Protection"). The TPM that holds `endorsement` gives `secret`
    /// back only while it holds a key called `name`.
    init(nonce: Data, hiding secret: WipedBytes, for name: Data, to endorsement: EndorsementKey) throws {
        let suite: CredentialSuite = endorsement.kind.suite
        let (seed, sealedSeed): (WipedBytes, Data) = try Self.seed(for: endorsement)
        let cipherKey: WipedBytes = try suite.key(
            from: seed, label: "STORAGE", context: name, count: suite.cipherKeySize)
        let macKey: WipedBytes = try suite.key(from: seed, label: "INTEGRITY", context: Data(), count: suite.digestSize)
        let sealed: Data = try suite.encrypt(
            WipedBytes(joining: [Data(shorts: [UInt16(clamping: secret.count)]), secret]), under: cipherKey)
        let code: Data = try suite.hmac(of: sealed + name, under: macKey)
        self.init(nonce: nonce, credential: code.sized + sealed, seed: sealedSeed)
    }

    /// A new seed, and the bytes from which only the endorsement key can get it.
    private static func seed(for endorsement: EndorsementKey) throws -> (WipedBytes, Data) {
        let suite: CredentialSuite = endorsement.kind.suite
        let label = Data("IDENTITY\0".utf8)
        guard let curve = endorsement.kind.curve else {
            let seed: WipedBytes = try .random(count: suite.digestSize)
            return (seed, try suite.encrypt(seed, to: endorsement.key, label: label))
        }
        let ephemeral: AsymmetricKey = try .generate(.ellipticCurve(curve.name))
        let point: Data = try ephemeral.publicPoint().dropFirst()
        let x: Data = point.prefix(curve.width)
        let y: Data = point.suffix(curve.width)
        let theirX: Data = try endorsement.key.publicPoint().dropFirst().prefix(curve.width)
        let seed: WipedBytes = try suite.seed(
            fromAgreed: ephemeral.sharedSecret(with: endorsement.key), info: label + x + theirX)
        return (seed, x.sized + y.sized)
    }
}

/// What a server keeps between a challenge and its answer. Reading it helps nobody to answer.
package struct EnrolmentState {
    /// Judged again with the answer, so that trust that has ended meanwhile counts.
    package var introduction: Data
    package var challengeHash: Data
    /// The SHA-256 of the proof that the device must send.
    package var proofHash: Data

    private static let format: EnrolmentFormat = .init("the server's state", tag: "PLE", limit: 16_384 + 128)

    package init(introduction: Data, challengeHash: Data, proofHash: Data) {
        self.introduction = introduction
        self.challengeHash = challengeHash
        self.proofHash = proofHash
    }

    package init(encoding: Data) throws(MalformedBytes) {
        let fields: [Data] = try Self.format.fields(in: encoding, counts: 3...3)
        self.init(introduction: fields[0], challengeHash: fields[1], proofHash: fields[2])
    }

    package func encoding() throws(MalformedBytes) -> Data {
        try Self.format.encoding(of: [introduction, challengeHash, proofHash])
    }
}
