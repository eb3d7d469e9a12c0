import FoundationEssentials
import PinlatchSupport

/// What a server keeps between a challenge and its answer. Reading it helps nobody to answer.
package struct EnrolmentState {
    /// Judged again with the answer, so that trust that has ended meanwhile counts.
    package var introduction: Data
    package var challengeHash: Data
    /// The SHA-256 of the proof that the device must send.
    package var proofHash: Data

    private static let format: EnrolmentFormat = EnrolmentFormat("the server's state", tag: "PLE", limit: 16_384 + 128)

    package init(introduction: Data, challengeHash: Data, proofHash: Data) {
        (self.introduction, self.challengeHash, self.proofHash) = (introduction, challengeHash, proofHash)
    }

    package init(encoding: Data) throws(MalformedBytes) {
        let fields: [Data] = try Self.format.fields(in: encoding, counts: 3...3)
        self.init(introduction: fields[0], challengeHash: fields[1], proofHash: fields[2])
    }

    package func encoding() throws(MalformedBytes) -> Data {
        try Self.format.encoding(of: [introduction, challengeHash, proofHash])
    }
}
