cadence-minutes =
    a cada { $n ->
        [one] minuto
       *[other] { $n } minutos
    }
cadence-hours =
    a cada { $n ->
        [one] hora
       *[other] { $n } horas
    }
cadence-at = { $days } às { $time } ({ $zone })
cadence-daily = todos os dias
cadence-weekday = dia útil
cadence-weekly = a cada { $days }
cadence-fortnightly = a cada duas semanas ({ $days })
cadence-monthly = todo mês ({ $day })
cadence-quarterly = todo trimestre ({ $day })
cadence-day = dia { $day }
cadence-last-day = último dia
cadence-ordinals = 1.ª 2.ª 3.ª 4.ª última
cadence-nth-weekday = { $nth } { $weekday }
cadence-moment = { $weekday }, { $day } de { $month } de { $year } às { $time }
schedule-label = Agendamento { $number }, “{ $name }”
schedule-alert-label = Alerta { $number }, “{ $name }”
schedule-sent = { $label }: enviado { $when }.
schedule-sent-to = { $label }: enviado para { $to } { $when }.
schedule-checked = { $label }: verificado { $when }.
schedule-checked-for = { $label }: verificado para { $to } { $when }.
schedule-next-run = Próxima execução: { $moment }.
schedule-is-paused = Em pausa.
schedule-how-to-end = Para encerrar, diga “pause schedule { $number }” ou “remove schedule { $number }”.
schedule-not-kept = Nada foi agendado. { $why }
schedule-private-answer = Este canal não pode ver essa resposta. Pergunte por mensagem direta.
schedule-unknown-time = Não consigo seguir “{ $when }”.
schedule-examples = Tente “toda segunda às 9”, “no dia 1 de cada mês” ou “a cada 2 horas”.
schedule-too-often = É preciso haver pelo menos { $minutes } minutos entre as execuções.
schedule-trial-failed = Uma execução de teste falhou. Tente novamente.
schedule-too-many = Cada pessoa pode ter { $own } agendamentos, e todos juntos { $all }. Remova um primeiro.
schedule-not-yours = Você não tem o agendamento { $number }. Só o autor ou um administrador pode alterá-lo.
schedule-removed = O agendamento { $number } foi removido.
schedule-paused = O agendamento { $number } está em pausa. Diga “resume schedule { $number }” para retomá-lo.
schedule-running = O agendamento { $number } está ativo. { $next }
schedule-none = Não há agendamentos aqui. Abaixo de uma resposta, diga “envie isto toda segunda às 9”.
schedule-more = E mais { $count }.
schedule-how-to-change = Diga “pause”, “resume” ou “remove”, depois “schedule” e o número.
schedule-when = Quando devo enviar? Para outro horário, responda “envie isto toda sexta às 16:00”.
schedule-offered = Dias úteis às 9;Segundas às 9;Dia 1 do mês às 9
schedule-usage = Diga o que enviar e quando: um relatório salvo ou uma pergunta, depois o horário.
schedule-filter-or-destination = Não sei se essa menção faz parte da pergunta ou é o destino. Faça primeiro só a pergunta e depois diga quando e para onde enviar a resposta.
schedule-name-destination = Indique o canal ou a pessoa na mesma mensagem que o horário.
schedule-unknown-person = Não sei quem é { $name }. Escolha a pessoa na lista que o @ abre.
schedule-cannot-send = Não posso enviar para lá: { $why }.
schedule-cannot-send-to = Não posso enviar para { $to }: { $why }.
schedule-may-not-post = precisa ser um canal ativo em que você e o Tally estejam e possam publicar
schedule-unchecked = Não consegui verificar as permissões de { $to }.
schedule-unseen-by = { $to } não pode ver esses dados.
schedule-unseen-here = Este canal não pode mais ver esses dados.
schedule-needs-approval = Precisa de aprovação, então não pode ir para outra pessoa.
schedule-query-failed = A consulta não deu um resultado confiável.
schedule-not-sent = ⚠ { $label }: não foi enviado. { $why }
schedule-set-up-by = Criado por { $name }.
schedule-late = Atrasado: estava previsto para { $due }, e os dados são de agora.
schedule-report-heading = Relatório agendado: { $title }
schedule-had-to-pause = { $label }: em pausa. { $why } Quando isso for resolvido, diga “resume schedule { $number }”.
alert-promise = { $reading } Avisarei quando isso mudar.
alert-unchecked = ⚠ { $label }: não foi possível verificar. { $why } Até eu avisar que voltou a funcionar, o silêncio não significa que está tudo bem.
alert-stopped = Os dados pararam: nada chegou desde { $day }, então não é possível verificar “{ $title }”.
alert-figure-missing = Falta um número no resultado.
alert-rows-missing = A consulta omitiu linhas, então nem todas foram verificadas.
alert-met = { $title }: { $figure }, ou seja, { $threshold }.
alert-not-met = { $title }: { $figure }, o que não é { $threshold }.
alert-met-for = { $title }: { $threshold } em { $rows }.
alert-met-for-none = { $title }: nenhum valor é { $threshold }.
alert-raised = 🔔 Alerta:
alert-cleared = ✓ Resolvido:
alert-resumed = Os dados voltaram a chegar.
alert-mended = A verificação voltou a funcionar.
threshold-at-least = pelo menos { $amount }
threshold-at-most = no máximo { $amount }
threshold-other-than = diferente de { $amount }
threshold-above = mais de { $amount }
threshold-below = menos de { $amount }
threshold-exactly = exatamente { $amount }
