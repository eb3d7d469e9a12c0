import Foundation
import Pinlatch

enum SigningExamples {
    static func sign(keyURL: URL, policyURL: URL, bundled: TransportPolicy) throws {
        let key = try UpdateSigningKey(contentsOf: keyURL)
        let update = try key.sign(policyAt: policyURL) { warning in print(warning) }
        let next = try bundled.applying(update: update, over: bundled.serial)
        print(next.serial)
    }
}
