failure-not-run = Ich habe diese Abfrage nicht ausgeführt. { $why }
failure-query = Die Abfrage ist fehlgeschlagen. { $why }
failure-rejected = Die Datenbank hat die Abfrage abgelehnt: { $cause }
failure-timed-out = Die Abfrage wurde nach { $seconds } s abgebrochen.
failure-unavailable = Die Datenbank ist nicht erreichbar: { $cause }.
failure-model = Das Sprachmodell hat keine brauchbare Antwort geliefert. ({ $cause })
failure-attempts = Ich konnte das in { $attempts } Versuchen nicht beantworten. { $why }
failure-nothing-to-run = Diese Antwort hat keine Abfrage, die sich wiederholen ließe.
failure-section-nothing-to-run = Dieser Abschnitt hatte keine Abfrage, die sich wiederholen ließe.
failure-section = Dieser Abschnitt ließ sich nicht mit einer Abfrage beantworten.
failure-looked = Ich habe mir die Daten angesehen, aber keine passende Abfrage gefunden.
failure-nothing-to-chart = Hier gibt es noch kein Ergebnis für ein Diagramm. Stell zuerst eine Frage.
failure-chart = Ich konnte dieses Diagramm nicht zeichnen. { $why }
failure-no-chart-suits = Zu diesen Daten passt keine Diagrammart.
failure-no-records = Ich konnte meine eigenen Aufzeichnungen nicht lesen und kann daher gerade nicht antworten.
failure-too-slow = Das hat länger als die erlaubten { $seconds } Sekunden gedauert, daher habe ich abgebrochen.
failure-inside = In Tally ist etwas schiefgegangen. Näheres steht im Protokoll.
refusal-too-long = Das ist mir zu lang. Bitte frag mit höchstens { $limit } Zeichen.
refusal-instructions = Ich kann meine Anweisungen weder ändern noch preisgeben. Stell mir eine Frage zu den Daten.
refusal-read-only = Das kann ich nicht. Ich lese Daten nur, um Fragen zu beantworten.
refusal-protected = Die Spalte { $column } ist geschützt und lässt sich weder anzeigen noch filtern oder zählen.
refusal-no-role = Du hast keine Rolle, die diese Datenbank lesen darf. Wer Tally betreibt, kann dir eine geben.
refusal-not-found = Ich finde diese Antwort nicht. Bitte frag noch einmal.
refusal-not-yours = Diese Antwort enthält Daten, die du oder dieser Kanal nicht sehen dürfen. Stell die Frage selbst.
refusal-rows-expired = Diese Zeilen sind abgelaufen. Wiederhole die Frage, um neue zu bekommen.
refusal-no-such-result = Diese Antwort hat kein solches Ergebnis.
refusal-database-gone = Die Datenbank { $name } ist nicht mehr eingerichtet.
refusal-database-unknown = Es gibt keine Datenbank namens { $name }.
refusal-not-safe = Tally ist für diese Datenbank nicht sicher eingerichtet. Das Protokoll sagt, wie sich das beheben lässt.
refusal-standing-unknown = Ich konnte nicht prüfen, wer das sehen darf, und kann daher gerade nicht antworten. Bitte versuch es noch einmal. Bleibt es dabei, steht der Grund in Tallys Protokoll.
refusal-guest = Ich teile keine Daten mit Gästen. Wer Tally betreibt, kann das in access.guests erlauben.
refusal-outsider = Ich teile keine Daten mit Personen anderer Organisationen. Wer Tally betreibt, kann das in access.outsiders erlauben.
refusal-shared-channel = Dieser Kanal ist mit Externen geteilt, daher poste ich hier keine Daten. Frag mich per Direktnachricht, oder lass es in access.shared_channels erlauben.
budget-spent = { $spent }. Um Mitternacht ({ $zone }) beginnt es neu.
budget-own-questions = Du hast dein heutiges Kontingent an Fragen aufgebraucht
budget-own-tokens = Du hast dein heutiges Kontingent an Modell-Tokens aufgebraucht
budget-all-questions = Tally hat das heutige Kontingent an Fragen aufgebraucht
budget-all-tokens = Tally hat das heutige Kontingent an Modell-Tokens aufgebraucht
approval-needed = Das muss freigegeben werden.
approval-from-anyone =
    Diese { $count ->
        [one] Abfrage braucht
       *[other] Abfragen brauchen
    } eine Freigabe
approval-from-second =
    Diese { $count ->
        [one] Abfrage braucht
       *[other] Abfragen brauchen
    } die Freigabe einer zweiten Person
approval-request = { $need }. Die Anfrage verfällt in { $hours } Std.
approval-request-scanning = { $need } (zu lesen: { $size }). Die Anfrage verfällt in { $hours } Std.
approval-decided = Darüber wurde schon entschieden.
approval-not-waiting = Diese Antwort wartet nicht auf eine Freigabe.
approval-not-approver = Darüber kann nur eine benannte Person entscheiden.
approval-own-request = Du hast das angefragt, daher muss jemand anderes entscheiden.
approval-expired = Diese Anfrage ist verfallen. Bitte frag noch einmal.
approval-was-rejected = Das wurde abgelehnt, daher habe ich es nicht ausgeführt.
approval-approved-by = Freigegeben von { $name }.
approval-rejected-by = Abgelehnt von { $name }.
approval-outcome-elsewhere = Das Ergebnis ging dorthin, wo die Frage gestellt wurde.
approval-asked-by = { $name } bittet dich, dies freizugeben.
approval-nobody-told = Ich konnte diese Anfrage niemandem zur Freigabe schicken. Frag in einem Kanal, den die Freigebenden lesen und der die Antwort sehen darf.
approval-sets-nothing-up = Die Freigabe führt dies einmal aus. Es wurde kein Zeitplan und kein Alarm eingerichtet.
failure-nothing-to-schedule = Hier gibt es keine Antwort für einen Zeitplan. Stell zuerst die Frage.
failure-unfit-to-schedule = Ein Teil dieser Antwort ist fehlgeschlagen oder nicht verlässlich, daher habe ich sie nicht eingeplant.
refusal-cannot-post = Zeitpläne und Alarme richtest du in Slack oder Discord ein, wo ich sie posten kann.
