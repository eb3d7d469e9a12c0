// The programs of docs/enrolment.md.

import Foundation
import PinlatchAttest

func program1(makersFile: URL, listedHash: String) async throws {
    let trust = try EndorsementTrust(
        roots: X509Certificate.all(contentsOf: makersFile), keyHashes: [SPKIHash(listedHash)])
}
