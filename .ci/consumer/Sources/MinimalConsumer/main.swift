// Only pins, and links none of Foundation but its essentials.

import FoundationEssentials
import Glibc
import Pinlatch

func check(_ holds: Bool, _ claim: String) {
    print(holds ? "ok:" : "FAILED:", claim)
    if !holds { exit(1) }
}

func fault(ofExceptionFor host: String) -> String? {
    let plist = """
        <plist><dict><key>NSAppTransportSecurity</key><dict><key>NSExceptionDomains</key>
        <dict><key>\(host)</key><dict/></dict></dict></dict></plist>
        """
    do { _ = try PinnedClient(policy: TransportPolicy(plist: Data(plist.utf8))) } catch { return "\(error)" }
    return nil
}

check(fault(ofExceptionFor: "xn--bcher-kva.test") == nil, "a host in ASCII loads")
check(
    fault(ofExceptionFor: "bücher.test")?.contains("xn-- form, or import Foundation") == true, "Unicode names its mend")
