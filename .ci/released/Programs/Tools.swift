// The calls that docs/android.md, docs/command-line.md and docs/probing.md name in their text.

import Foundation
import Pinlatch

func program(file: URL, url: URL, policy: TransportPolicy) async throws {
    let imported = try AndroidImport(contentsOf: file, rawFolder: file, logList: file, at: Date())
    print(imported.plist, imported.policy, imported.notes)
    print(PolicyLint(contentsOf: file).findings)
    print(try ListedKey.all(contentsOf: file, passphrase: "a"), try ListedKey.all(in: Data(), passphrase: "a"))
    print(try ListedKey.generate(writingTo: file))

    let probe = try ServerProbe(policy: policy, configuration: ClientConfiguration())
    let chain: ValidatedChain = try await probe.chain(of: url)
    let report: ProbeReport = try await probe.examine(url)
    print(chain, report)
}
