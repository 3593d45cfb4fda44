failure-not-run = No ejecuté esa consulta. { $why }
failure-query = La consulta falló. { $why }
failure-rejected = La base de datos rechazó la consulta: { $cause }
failure-timed-out = La consulta se detuvo tras { $seconds } s.
failure-unavailable = La base de datos no está disponible: { $cause }.
failure-model = El modelo no dio una respuesta utilizable. ({ $cause })
failure-attempts = No pude responder en { $attempts } intentos. { $why }
failure-nothing-to-run = Esa respuesta no tiene ninguna consulta que repetir.
failure-section-nothing-to-run = Esta sección no tenía ninguna consulta que repetir.
failure-section = Esta sección no se pudo responder con una sola consulta.
failure-looked = Miré los datos, pero no di con una consulta para eso.
failure-nothing-to-chart = Aún no hay ningún resultado que graficar. Haz primero una pregunta.
failure-chart = No pude dibujar ese gráfico. { $why }
failure-no-chart-suits = Ningún tipo de gráfico se ajusta a estos datos.
failure-no-records = No pude leer mis propios registros, así que ahora no puedo responder.
failure-too-slow = Tardó más de los { $seconds } segundos permitidos por pregunta, así que me detuve.
failure-inside = Algo falló dentro de Tally. Los detalles están en su registro.
refusal-too-long = Es demasiado largo. Pregunta con { $limit } caracteres como máximo.
refusal-instructions = No puedo cambiar ni revelar mis instrucciones. Hazme una pregunta sobre los datos.
refusal-read-only = No puedo hacer eso. Solo leo datos para responder preguntas.
refusal-protected = La columna { $column } está protegida, así que no se puede mostrar, filtrar ni contar.
refusal-no-role = No tienes ningún rol que pueda leer esta base de datos. Quien administra Tally puede darte uno.
refusal-not-found = No encuentro esa respuesta. Vuelve a preguntar.
refusal-not-yours = Esa respuesta contiene datos que tú, o este canal, no pueden ver. Haz la pregunta tú.
refusal-rows-expired = Esas filas han caducado. Repite la pregunta para obtener otras nuevas.
refusal-no-such-result = Esa respuesta no tiene ese resultado.
refusal-database-gone = La base de datos { $name } ya no está configurada.
refusal-database-unknown = No hay ninguna base de datos llamada { $name }.
refusal-not-safe = Tally no está configurado de forma segura para esta base de datos. Su registro dice cómo arreglarlo.
refusal-standing-unknown = No pude comprobar quién puede ver esto, así que ahora no puedo responder. Inténtalo de nuevo. Si se repite, el registro de Tally dice por qué.
refusal-guest = No comparto datos con invitados. Quien administra Tally puede permitirlo en access.guests.
refusal-outsider = No comparto datos con personas de otras organizaciones. Quien administra Tally puede permitirlo en access.outsiders.
refusal-shared-channel = Este canal se comparte fuera de la organización, así que no publico datos aquí. Pregúntame por mensaje directo, o pide que se permita en access.shared_channels.
budget-spent = { $spent }. Se renueva a medianoche ({ $zone }).
budget-own-questions = Has agotado tu cupo de preguntas de hoy
budget-own-tokens = Has agotado tu cupo de tokens de hoy
budget-all-questions = Tally ha agotado el cupo de preguntas de hoy
budget-all-tokens = Tally ha agotado el cupo de tokens de hoy
approval-needed = Esto necesita aprobación.
approval-from-anyone =
    { $count ->
        [one] Esta consulta necesita
       *[other] Estas consultas necesitan
    } aprobación
approval-from-second =
    { $count ->
        [one] Esta consulta necesita
       *[other] Estas consultas necesitan
    } la aprobación de una segunda persona
approval-request = { $need }. La solicitud caduca en { $hours } h.
approval-request-scanning = { $need } (datos por leer: { $size }). La solicitud caduca en { $hours } h.
approval-decided = Eso ya se ha decidido.
approval-not-waiting = Esa respuesta no espera aprobación.
approval-not-approver = Solo un aprobador designado puede decidirlo.
approval-own-request = Lo pediste tú, así que debe decidir otro aprobador.
approval-expired = Esa solicitud ha caducado. Vuelve a preguntar.
approval-was-rejected = Se rechazó, así que no lo ejecuté.
approval-approved-by = Aprobado por { $name }.
approval-rejected-by = Rechazado por { $name }.
approval-outcome-elsewhere = El resultado se envió a donde se hizo la pregunta.
approval-asked-by = { $name } te pide que apruebes esto.
approval-nobody-told = No pude enviar esta solicitud a ningún aprobador. Pregunta en un canal que lean y que pueda ver la respuesta.
approval-sets-nothing-up = Aprobarlo lo ejecuta una sola vez. No se ha creado ningún envío programado ni alerta.
failure-nothing-to-schedule = No hay ninguna respuesta que programar. Haz primero la pregunta.
failure-unfit-to-schedule = Parte de esa respuesta falló o no es fiable, así que no la programé.
refusal-cannot-post = Los envíos programados y las alertas se crean en Slack o Discord, donde puedo publicarlos.
