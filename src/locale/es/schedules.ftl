cadence-minutes =
    cada { $n ->
        [one] minuto
       *[other] { $n } minutos
    }
cadence-hours =
    cada { $n ->
        [one] hora
       *[other] { $n } horas
    }
cadence-at = { $days } a las { $time } ({ $zone })
cadence-daily = cada día
cadence-weekday = día laborable
cadence-weekly = cada { $days }
cadence-fortnightly = cada dos semanas, el { $days }
cadence-monthly = el { $day } de cada mes
cadence-quarterly = el { $day } de cada trimestre
cadence-day = día { $day }
cadence-last-day = último día
cadence-ordinals = primer segundo tercer cuarto último
cadence-nth-weekday = { $nth } { $weekday }
cadence-moment = { $weekday }, { $day } de { $month } de { $year } a las { $time }
schedule-label = Programación { $number }, «{ $name }»
schedule-alert-label = Alerta { $number }, «{ $name }»
schedule-sent = { $label }: se envía { $when }.
schedule-sent-to = { $label }: se envía a { $to } { $when }.
schedule-checked = { $label }: se comprueba { $when }.
schedule-checked-for = { $label }: se comprueba para { $to } { $when }.
schedule-next-run = Próxima ejecución: { $moment }.
schedule-is-paused = En pausa.
schedule-how-to-end = Para terminarlo, di «pause schedule { $number }» o «remove schedule { $number }».
schedule-not-kept = No se programó nada. { $why }
schedule-private-answer = Este canal no puede ver esa respuesta. Pregúntame por mensaje directo.
schedule-unknown-time = No puedo cumplir «{ $when }».
schedule-examples = Prueba «cada lunes a las 9», «el día 1 de cada mes» o «cada 2 horas».
schedule-too-often = Debe haber al menos { $minutes } minutos entre ejecuciones.
schedule-trial-failed = Falló una ejecución de prueba. Inténtalo de nuevo.
schedule-too-many = Cada persona puede tener { $own } programaciones, y entre todos { $all }. Elimina una primero.
schedule-not-yours = No tienes ninguna programación { $number }. Solo su autor o un administrador puede cambiarla.
schedule-removed = Se eliminó la programación { $number }.
schedule-paused = La programación { $number } está en pausa. Di «resume schedule { $number }» para reanudarla.
schedule-running = La programación { $number } está activa. { $next }
schedule-none = Aquí no hay programaciones. Bajo una respuesta, di «envía esto cada lunes a las 9».
schedule-more = Y { $count } más.
schedule-how-to-change = Di «pause», «resume» o «remove», y luego «schedule» y su número.
schedule-when = ¿Cuándo lo envío? Para otra hora, responde «envía esto cada viernes a las 16:00».
schedule-offered = Entre semana a las 9;Los lunes a las 9;El día 1 del mes a las 9
schedule-usage = Indica qué enviar y cuándo: un informe guardado o una pregunta, y luego la hora.
schedule-filter-or-destination = No sé si esa mención es parte de la pregunta o el destino. Haz primero solo la pregunta, y luego indica cuándo y adónde enviar la respuesta.
schedule-name-destination = Indica el canal o la persona en el mismo mensaje que la hora.
schedule-unknown-person = No sé quién es { $name }. Elige a la persona en la lista que abre @.
schedule-cannot-send = No puedo enviarlo allí: { $why }.
schedule-cannot-send-to = No puedo enviarlo a { $to }: { $why }.
schedule-may-not-post = debe ser un canal activo en el que tú y Tally estéis y podáis publicar
schedule-unchecked = No pude comprobar los permisos de { $to }.
schedule-unseen-by = { $to } no puede ver esos datos.
schedule-unseen-here = Este canal ya no puede ver esos datos.
schedule-needs-approval = Necesita aprobación, así que no puede ir a otra persona.
schedule-query-failed = Su consulta no dio un resultado fiable.
schedule-not-sent = ⚠ { $label }: no se envió. { $why }
schedule-set-up-by = Creado por { $name }.
schedule-late = Con retraso: estaba previsto para el { $due }, y los datos son de ahora.
schedule-report-heading = Informe programado: { $title }
schedule-had-to-pause = { $label }: en pausa. { $why } Cuando se resuelva, di «resume schedule { $number }».
alert-promise = { $reading } Avisaré cuando eso cambie.
alert-unchecked = ⚠ { $label }: no se pudo comprobar. { $why } Hasta que avise de que vuelve a funcionar, el silencio no significa que todo vaya bien.
alert-stopped = Los datos se han detenido: no llega nada desde el { $day }, así que no se puede comprobar «{ $title }».
alert-figure-missing = Falta una cifra en el resultado.
alert-rows-missing = La consulta omitió filas, así que no se pudieron comprobar todas.
alert-met = { $title }: { $figure }, es decir, { $threshold }.
alert-not-met = { $title }: { $figure }, que no es { $threshold }.
alert-met-for = { $title }: { $threshold } en { $rows }.
alert-met-for-none = { $title }: ningún valor es { $threshold }.
alert-raised = 🔔 Alerta:
alert-cleared = ✓ Resuelto:
alert-resumed = Los datos vuelven a llegar.
alert-mended = La comprobación vuelve a funcionar.
threshold-at-least = al menos { $amount }
threshold-at-most = como máximo { $amount }
threshold-other-than = distinto de { $amount }
threshold-above = más de { $amount }
threshold-below = menos de { $amount }
threshold-exactly = exactamente { $amount }
