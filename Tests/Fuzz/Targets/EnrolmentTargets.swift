import Foundation
import PinlatchAttestTesting
import PinlatchOpenSSL

extension FuzzTarget {
    static let introduction: FuzzTarget = .init(
        name: "introduction", length: 2048, seeds: { [try EnrolmentSeeds.fake.get().introduction] },
        read: { input in
            let fake = try EnrolmentSeeds.fake.get()
            guard try accepted({ try fake.trust.challenge(for: input, nonce: Data(), at: Seeds.now) }) != nil else {
                return false
            }
            let read = try EnrolmentIntroduction(encoding: input)
            try require(read.encoding() == input, "an introduction has one encoding")
            try require(
                EndorsementKey(subjectPublicKeyInfo: read.endorsementKey) == fake.endorsement,
                "only the certified endorsement key gets a challenge")
            return true
        })

    /// The structures behind the signature, and the other small messages, are also given the input directly.
    static let enrolment: FuzzTarget = .init(
        name: "enrolment", length: 2100,
        seeds: {
            let fake = try EnrolmentSeeds.fake.get()
            let assertion = Data("PLA".utf8) + [1] + Data(count: 21) + fake.answer.signature
            return [try fake.answer.encoding(), fake.answer.key, fake.answer.statement, fake.challenge, assertion]
        },
        read: { input in
            let fake = try EnrolmentSeeds.fake.get()
            _ = try accepted { try TPMPublicKey(encoding: input, of: "the key") }
            _ = try accepted { try CertifyStatement(encoding: input) }
            _ = try accepted { try EnrolmentChallenge(encoding: input) }
            if let assertion = DeviceAssertion(encoding: input) {
                try require(
                    assertion.nonce.count == 16 && assertion.created.timeIntervalSince1970 >= 0, "its fields are whole")
            }
            let found: DevicePublicKey? = try accepted {
                try fake.trust.verify(
                    input, challenge: fake.challenge, state: fake.state, server: fake.server, at: Seeds.now
                ).key
            }
            try require(found == nil || found == fake.key, "only the key that was certified is accepted")
            return found != nil
        })
}

/// An enrolment made in software, with a state whose proof is known. The keys are new in each run.
private struct EnrolmentSeeds: Sendable {
    static let fake: Result<EnrolmentSeeds, any Error> = .init { try EnrolmentSeeds() }

    let trust: EndorsementTrust
    let endorsement: EndorsementKey
    let introduction: Data
    let challenge: Data
    let state: Data
    let server: RequestTarget
    let key: DevicePublicKey
    let answer: EnrolmentAttestation

    private init() throws {
        let root = try FakeCertificate("Maker", issuer: nil, extensions: FakeCertificate.authority)
        let leaf = try FakeCertificate(
            "EK", issuer: root, extensions: ["extendedKeyUsage": "2.23.133.8.1"])
        let signer: AsymmetricKey = try .generate(.ellipticCurve("P-256"))
        key = try DevicePublicKey(.generate(.ellipticCurve("P-256")))
        trust = try EndorsementTrust(roots: [X509Certificate(der: root.der)], kinds: [.p256])
        endorsement = try EndorsementKey(subjectPublicKeyInfo: leaf.key.subjectPublicKeyInfo())
        introduction = try EnrolmentIntroduction(
            endorsementKey: endorsement.subjectPublicKeyInfo,
            attestationKey: Self.area(of: signer.publicPoint(), uses: 0x0005), certificates: [leaf.der]
        ).encoding()
        challenge = try trust.challenge(for: introduction, nonce: Data(count: 32), at: Seeds.now).challenge
        let (hash, proof): (Data, Data) = (try challenge.sha256(), Data(count: 32))
        state = try EnrolmentState(introduction: introduction, challengeHash: hash, proofHash: proof.sha256())
            .encoding()
        server = try RequestTarget("https://a.test")
        let qualifier: Data = try EnrolmentAttestation.qualifier(challenge: challenge, server: server)
        let area: Data = Self.area(of: key.x963Representation, uses: 0x0004)
        let name = try Data(shorts: [0x0b]) + area.sha256()
        let parts: [Data] = [
            Data(shorts: [0xff54, 0x4347, 0x8017, 0]), qualifier.sized, Data(count: 25), name.sized, name.sized,
        ]
        let statement = Data(parts.joined())
        answer = EnrolmentAttestation(
            key: area, statement: statement, signature: try signer.signature(ofDigest: statement.sha256()), proof: proof
        )
    }

    private static func area(of point: Data, uses: UInt16) -> Data {
        Data(shorts: [0x23, 0x0b, uses, 0x0472, 0, 0x10, 0x10, 0x03, 0x10]) + point.dropFirst().prefix(32).sized
            + point.suffix(32).sized
    }
}
