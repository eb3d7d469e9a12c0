// The programs of docs/signing.md.

import Foundation
import Pinlatch

func program1(policyURL: URL, keyURL: URL, bundled: TransportPolicy) async throws {
    let key = try UpdateSigningKey(contentsOf: keyURL)
    let update = try key.sign(policyAt: policyURL) { warning in print(warning) }
    let next = try bundled.applying(update: update, over: bundled.serial)
    print(next.serial)
}
