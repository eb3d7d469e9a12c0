import Foundation
import PinlatchAttest
import PinlatchDeviceOpenSSL
import PinlatchTestSupport
import Testing

/// The code of docs/attestation-reference.md.
@Test func aFleetIsTrustedByItsMakersAndItsKeys() async throws {
    let (maker, folder): (TPMMaker, ScratchFolder) = (try TPMMaker(), try ScratchFolder())
    let makersFile: URL = try folder.write("makers.pem", maker.root.pem)
    let known: EnrolmentIntroduction = try TPMMaker().introduction()
    let listedHash: String = try X509Certificate(der: known.certificates[0]).keyHash.description

    let trust = try EndorsementTrust(
        roots: X509Certificate.all(contentsOf: makersFile), keyHashes: [SPKIHash(listedHash)])

    let verifier: DeviceVerifier = try FlowStage(endorsements: trust).verifier
    for introduction in [try maker.introduction(.generate(.rsa(bits: 2048))), known] {
        #expect(try await !verifier.issueChallenge(for: "ann", introduction: introduction.encoding()).isEmpty)
    }
}
